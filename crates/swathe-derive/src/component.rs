//! `Component`: the choice of storage, and the checks that make splitting sound.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Result};

use crate::reflect;

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let mut split = false;
    let name = reflect::options(input, "component", |meta| {
        if !meta.path.is_ident("split") {
            return Err(meta.error("expected `split` or `name = \"...\"`"));
        }
        split = true;
        Ok(())
    })?;
    let reflect = reflect::implement(input, name)?;
    let (storage, proof) =
        if split { (quote!(Split), splittable(input)?) } else { (quote!(Whole), quote!()) };

    let ident = &input.ident;
    let bounds = quote!(::core::marker::Send + ::core::marker::Sync + 'static);
    let generics = reflect::bounded(input, bounds);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #reflect
        #proof

        #[automatically_derived]
        impl #impl_generics ::swathe::Component for #ident #type_generics #where_clause {
            type Storage = ::swathe::component::#storage;
        }
    })
}

/// Implements `Splittable`, with code that only compiles if the type keeps that promise.
fn splittable(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let refusal =
        |reason: &str| format!("`{ident}` cannot be split: {reason}\nhelp: remove `split`");
    let refuse = |reason| Err(syn::Error::new(ident.span(), refusal(reason)));
    let fields = match &input.data {
        Data::Enum(_) => return refuse("an enum's fields depend on its variant"),
        Data::Union(_) => return refuse("a union's fields overlap"),
        Data::Struct(_) if reflect::is_packed(input) => {
            return refuse("a packed struct's fields are not aligned");
        }
        Data::Struct(data) => &data.fields,
    };
    let checks = fields.iter().map(|syn::Field { ty, .. }| {
        quote_spanned!(ty.span()=> ::swathe::__private::split_field::<#ty>();)
    });
    let message = refusal("it has a destructor, and split values are copied in and out of storage");
    let no_drop = |ty| quote_spanned!(ident.span()=> ::core::assert!(!::core::mem::needs_drop::<#ty>(), #message));
    // An associated constant is only evaluated once it is used, so say it sooner where we can.
    let early = input.generics.params.is_empty().then(|| no_drop(quote!(#ident))).into_iter();
    let late = (!input.generics.params.is_empty()).then(|| no_drop(quote!(Self))).into_iter();
    let generics = reflect::bounded(input, quote!('static));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #(const _: () = #early;)*

        #[automatically_derived]
        unsafe impl #impl_generics ::swathe::__private::Splittable for #ident #type_generics
        #where_clause
        {
            const CHECKED: () = { #(#checks)* #(#late;)* };
        }
    })
}
