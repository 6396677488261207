//! `Bundle`: a struct stands for the nested pairs of its fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Result};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = "a bundle is a struct whose fields are components or bundles";
        return Err(syn::Error::new(ident.span(), message));
    };
    let members: Vec<_> = data.fields.members().collect();
    let locals: Vec<_> = (0..members.len()).map(|index| format_ident!("__field{index}")).collect();
    let types =
        data.fields.iter().rfold(quote!(()), |rest, syn::Field { ty, .. }| quote!((#ty, #rest)));
    let pairs = locals.iter().rfold(quote!(()), |rest, local| quote!((#local, #rest)));
    let checks = data.fields.iter().map(|syn::Field { ty, .. }| {
        quote_spanned!(ty.span()=> let _ = <#ty as ::swathe::Bundle>::into_parts;)
    });
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics ::swathe::Bundle for #ident #type_generics #where_clause {
            type Parts = <#types as ::swathe::Bundle>::Parts;

            #[inline]
            fn into_parts(self) -> Self::Parts {
                #(#checks)*
                let Self { #(#members: #locals),* } = self;
                ::swathe::Bundle::into_parts(#pairs)
            }

            #[inline]
            fn from_parts(parts: Self::Parts) -> Self {
                let #pairs = <#types as ::swathe::Bundle>::from_parts(parts);
                Self { #(#members: #locals),* }
            }
        }
    })
}
