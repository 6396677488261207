//! `#[kernel]`.
//!
//! Generic code can only call a function item through a shim, and a long shim with three callers
//! is not inlined. So the body moves to a marker type, where the loops reach it as a constant. The
//! function keeps its name and parameters, and returns the marker so that the loops can find it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, Result, ReturnType, Signature, Type};

const MAX_PARAMETERS: usize = 12;

pub fn expand(arguments: TokenStream, function: ItemFn) -> Result<TokenStream> {
    let marked = arguments.to_string() == "lanes";
    if !marked && !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "expected `#[kernel]` or `#[kernel(lanes)]`"));
    }
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let types = parameter_types(&sig)?;
    let Signature { ident, inputs, generics, .. } = &sig;

    let marker = format_ident!("{}_kernel", ident.unraw());
    let module = format_ident!("__{}", ident.unraw());
    let locals: Vec<_> = (0..types.len()).map(|index| format_ident!("__{index}")).collect();
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let turbofish = type_generics.as_turbofish();
    let phantoms = generics.type_params().map(|parameter| &parameter.ident);
    let checks = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> ::swathe::__private::kernel_parameter::<#ty>();));
    let (docs, attrs): (Vec<_>, Vec<_>) = attrs
        .iter()
        .filter(|attribute| !attribute.path().is_ident("inline"))
        .partition(|attribute| attribute.path().is_ident("doc"));

    let (second_body, lanes) = match marked {
        true => crate::lanes::kernel(&quote!(#marker #type_generics), &sig, &block, &attrs),
        false => Default::default(),
    };

    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #vis struct #marker #impl_generics (::core::marker::PhantomData<fn(#(#phantoms),*)>)
        #where_clause;

        impl #impl_generics #marker #type_generics #where_clause {
            #(#attrs)*
            #[inline(always)]
            fn body(#inputs) #block
        }

        // With a module for each kernel, rustc can spread them over its threads.
        #[doc(hidden)]
            #[allow(non_snake_case)]
            mod #module {
                pub enum Loop {}

                unsafe impl ::swathe::__private::Entries for Loop {
                    ::swathe::__entries!(define);
                }
            }

            impl #impl_generics ::swathe::__private::KernelBody<fn(#(#types),*)>
                for #marker #type_generics #where_clause
            {
                type Entries = #module::Loop;
                const BODY: fn(#(#types),*) = Self::body;
                #lanes
            }

        #second_body

        #(#docs)*
        #[inline(always)]
        #[allow(clippy::too_many_arguments, clippy::type_complexity)]
        #vis fn #ident #impl_generics (#(#locals: #types),*) -> #marker #type_generics
        #where_clause
        {
            #(#checks)*
            #marker #turbofish::body(#(#locals),*);
            #marker(::core::marker::PhantomData)
        }
    })
}

fn parameter_types(signature: &Signature) -> Result<Vec<&Type>> {
    let refuse = |span, message: &str| Err(Error::new(span, message));
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(
            ty.span(),
            "a kernel returns nothing\nhelp: write the result to a component",
        );
    }
    if signature.asyncness.is_some() || !matches!(signature.safety, syn::Safety::Default) {
        return refuse(signature.span(), "a kernel cannot be `async` or `unsafe`");
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(lifetime.span(), "a kernel cannot name lifetimes\nhelp: leave them out");
    }
    if !(1..=MAX_PARAMETERS).contains(&signature.inputs.len()) {
        let message = format!(
            "a kernel has 1 to {MAX_PARAMETERS} parameters\nhelp: components can be grouped in a tuple"
        );
        return refuse(signature.ident.span(), &message);
    }
    let types = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(typed) => Ok(&*typed.ty),
        FnArg::Receiver(_) => Err(Error::new_spanned(input, "a kernel is a free function")),
    });
    types.collect()
}
