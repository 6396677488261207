//! `Reflect`: a type's stable name, its fields and its clone function.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Data, DeriveInput, GenericParam, Generics, LitStr, Member, Result, parse_quote};

pub fn derive(input: &DeriveInput, attribute: &str) -> Result<TokenStream> {
    let name = options(input, attribute, |meta| Err(meta.error("expected `name = \"...\"`")))?;
    implement(input, name)
}

/// Reads `#[attribute(...)]`, returning the `name` option and passing the rest to `other`.
pub fn options(
    input: &DeriveInput,
    attribute: &str,
    mut other: impl FnMut(ParseNestedMeta) -> Result<()>,
) -> Result<Option<LitStr>> {
    let mut name = None;
    for attribute in input.attrs.iter().filter(|found| found.path().is_ident(attribute)) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return other(meta);
            }
            let text: LitStr = meta.value()?.parse()?;
            if text.value().trim().is_empty() {
                return Err(syn::Error::new(text.span(), "a stable name cannot be empty"));
            }
            name = Some(text);
            Ok(())
        })?;
    }
    Ok(name)
}

pub fn is_packed(input: &DeriveInput) -> bool {
    let lists = input.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    let reprs = lists.filter(|list| list.path.is_ident("repr"));
    reprs.flat_map(|list| list.tokens.clone()).any(|token| token.to_string() == "packed")
}

/// The type's generics, with `bounds` required of `Self` if there are any parameters.
pub fn bounded(input: &DeriveInput, bounds: TokenStream) -> Generics {
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: #bounds));
    }
    generics
}

pub fn implement(input: &DeriveInput, name: Option<LitStr>) -> Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message =
            "a world cannot hold a type that borrows\nhelp: own the data, or use an `Arc`";
        return Err(syn::Error::new_spanned(lifetime, message));
    }
    let ident = &input.ident;
    let generics = bounded(input, quote!('static));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (name, visit) = (stable_name(input, name), visit(input));
    // The `unsafe impl` holds because `visit` lists each field once, with the compiler's offset.
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #impl_generics ::swathe::Reflect for #ident #type_generics #where_clause {
            fn stable_name() -> ::std::string::String {
                #name
            }

            fn cloner() -> ::core::option::Option<fn(&Self) -> Self> {
                #[allow(unused_imports)]
                use ::swathe::__private::Fallback as _;
                <::swathe::__private::Probe<Self>>::cloner()
            }

            #visit
        }
    })
}

fn stable_name(input: &DeriveInput, name: Option<LitStr>) -> TokenStream {
    let ident = input.ident.unraw().to_string();
    let base = match name {
        Some(name) => quote!(#name),
        None => quote!(::core::concat!(::core::module_path!(), "::", #ident)),
    };
    let arguments = input.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            Some(quote!(&::core::any::type_name::<#ident>()))
        }
        GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!(&#ident)),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::swathe::__private::generic_name(#base, &[#(#arguments),*]))
}

/// Enums, unions and packed structs keep the trait's default: one opaque field.
fn visit(input: &DeriveInput) -> TokenStream {
    let Data::Struct(data) = &input.data else { return quote!() };
    if is_packed(input) {
        return quote!();
    }
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let name = match &member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        quote! {
            __visitor.enter(&#name);
            <::swathe::__private::Probe<#ty>>::visit(
                __visitor,
                __offset + ::core::mem::offset_of!(Self, #member),
            );
            __visitor.leave();
        }
    });
    let members: Vec<_> = data.fields.members().collect();
    let types = data.fields.iter().map(|field| &field.ty);
    // Another macro may change the struct after this one has seen it. The closure is never called,
    // and compiles only if these are all the fields, with these types, and none is packed.
    quote! {
        #[inline(always)]
        fn visit<__V: ::swathe::__private::Visitor>(__visitor: &mut __V, __offset: usize) {
            #[allow(unused_imports)]
            use ::swathe::__private::Fallback as _;
            let _ = |__value: &Self| {
                let Self { #(#members: _),* } = __value;
                #(let _: ::core::marker::PhantomData<*mut #types> = ::swathe::__private::type_of(&__value.#members);)*
            };
            #(#fields)*
        }
    }
}
