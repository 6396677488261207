//! `Total`, field by field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = "only a struct can derive `Total`\nhelp: implement it by hand";
        return Err(Error::new(ident.span(), message));
    };
    let total = quote!(::swathe::math::Total);
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(#total)));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let fields: Vec<_> = data.fields.members().collect();
    let types = data.fields.iter().map(|field| &field.ty);
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #total for #ident #type_generics #where_clause {
            const ZERO: Self = Self { #(#fields: #total::ZERO),* };
            const FIELDWISE: bool = true #(&& <#types as #total>::FIELDWISE)*;

            #[inline(always)]
            fn plus(self, __term: Self) -> Self {
                Self { #(#fields: #total::plus(self.#fields, __term.#fields)),* }
            }

            #[inline(always)]
            fn pick(self, __keep: bool, __other: Self) -> Self {
                Self { #(#fields: #total::pick(self.#fields, __keep, __other.#fields)),* }
            }
        }
    })
}
