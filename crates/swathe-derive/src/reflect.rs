//! `Reflect`: a type's stable name, its fields and its clone function.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Data, DeriveInput, GenericParam, Generics, LitStr, Result, Type, parse_quote};

use crate::data;
use crate::lanes::shape::{self, Reflected};

/// The options that every derive takes.
#[derive(Default)]
pub struct Options {
    name: Option<LitStr>,
    pub transient: bool,
    pub constant: bool,
    pub no_ids: bool,
    unlisted: bool,
    pub via: Option<Type>,
    /// What its type parameters have to be for it to have `Reflect`.
    bounds: Vec<syn::WherePredicate>,
}

pub fn derive(input: &DeriveInput, attribute: &str) -> Result<TokenStream> {
    let refuse = |meta: ParseNestedMeta| {
        Err(meta.error(
            "expected `name = \"...\"`, `transient`, `constant`, `unlisted` or `via = Type`",
        ))
    };
    implement(input, attribute, options(input, attribute, refuse)?)
}

/// Reads `#[attribute(...)]`, and passes what is not a common option to `other`.
pub fn options(
    input: &DeriveInput,
    attribute: &str,
    mut other: impl FnMut(ParseNestedMeta) -> Result<()>,
) -> Result<Options> {
    let (mut options, word) = (Options::default(), attribute);
    let ours = |found: &&syn::Attribute| {
        found.path().is_ident(attribute) || found.path().is_ident("reflect")
    };
    for attribute in input.attrs.iter().filter(ours) {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("transient") {
                options.transient = true;
            } else if meta.path.is_ident("constant") && word == "resource" {
                options.constant = true;
            } else if meta.path.is_ident("constant") {
                return Err(meta.error("only a type that derives `Resource` can be `constant`"));
            } else if meta.path.is_ident("no_ids") && word == "component" {
                options.no_ids = true;
            } else if meta.path.is_ident("unlisted") && matches!(word, "component" | "resource") {
                options.unlisted = true;
            } else if meta.path.is_ident("compares_fields") {
                // The form on lanes reads it.
            } else if meta.path.is_ident("bound") && word != "component" {
                let content;
                syn::parenthesized!(content in meta.input);
                options
                    .bounds
                    .extend(content.parse_terminated(syn::parse::Parse::parse, syn::Token![,])?);
            } else if meta.path.is_ident("via") {
                options.via = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("name") {
                let text: LitStr = meta.value()?.parse()?;
                if text.value().trim().is_empty() {
                    return Err(syn::Error::new(text.span(), "a stable name cannot be empty"));
                }
                options.name = Some(text);
            } else {
                other(meta)?;
            }
            Ok(())
        })?;
    }
    Ok(options)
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

/// `attribute` is that of the derive.
pub fn implement(input: &DeriveInput, attribute: &str, options: Options) -> Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message =
            "a world cannot hold a type that borrows\nhelp: own the data, or use an `Arc`";
        return Err(syn::Error::new_spanned(lifetime, message));
    }
    let ident = &input.ident;
    let mut generics = bounded(input, quote!('static));
    generics.make_where_clause().predicates.extend(options.bounds.iter().cloned());
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let data = data::items(input, &options)?;
    let Options { name, via, unlisted, transient, .. } = options;
    let listed = matches!(attribute, "component" | "resource") && !(unlisted || transient);
    let kind = format_ident!("{attribute}");
    let listing =
        (listed && generics.params.is_empty()).then(|| quote!(::swathe::__list!(#kind #ident);));
    let not_component = (attribute != "component").then(
        || quote!(impl #impl_generics __p::NotComponent for #ident #type_generics #where_clause {}),
    );
    let advice = format_ident!(
        "{}_can_derive_only_one_of_Component_Resource_Event_and_Reflect",
        ident.unraw(),
        span = Span::call_site()
    );
    let name = stable_name(input, name);
    let visit = visit(input, via.is_some())?;
    let lanes =
        shape::implement(input, if via.is_some() { Reflected::Via } else { Reflected::ByFields })?;
    // The `unsafe impl` holds because `visit` lists each field once, with the compiler's offset, and `COPY`
    // comes from `Probe`, whose fallback is sealed.
    Ok(quote! {
        // A derive cannot see the others, so the name that then clashes, before anything else does, is the advice.
        #[allow(dead_code, non_upper_case_globals)]
        const #advice: () = ();

        #[allow(unused_imports)]
        const _: () = {
            use ::swathe::__private::{self as __p, Fallback as _, Unknown as _};

            #listing
            #not_component

            #[automatically_derived]
            impl #impl_generics __p::Data for #ident #type_generics #where_clause { #data }

            #[automatically_derived]
            unsafe impl #impl_generics ::swathe::Reflect for #ident #type_generics #where_clause {
                const COPY: bool = <__p::Probe<Self>>::COPY;

                #[inline]
                fn stable_name() -> ::std::string::String {
                    #name
                }

                #visit
            }
        };

        #lanes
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
            Some(quote!(&<__p::Probe<#ident>>::stable_name()))
        }
        GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!(&#ident)),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::swathe::__private::generic_name(#base, &[#(#arguments),*]))
}

/// Enums, unions and packed structs keep the trait's default: one field. So does a struct that is `undivided`.
fn visit(input: &DeriveInput, undivided: bool) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else { return Ok(quote!()) };
    if is_packed(input) {
        return Ok(quote!());
    }
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
        let (ty, name) = (&field.ty, data::field_name(&member));
        let visit = match data::is_transient(field)? {
            true => quote!(__p::visit_transient::<#ty, __V>),
            false => quote!(<__p::Probe<#ty>>::visit),
        };
        Ok(quote! {
            __visitor.enter(&#name);
            #visit(__visitor, __offset + ::core::mem::offset_of!(Self, #member));
            __visitor.leave();
        })
    });
    let fields = match undivided {
        true => {
            quote!(__visitor.data::<Self, Self>(__offset, ::swathe::component::FieldKind::Other);)
        }
        false => fields.collect::<Result<_>>()?,
    };
    let members: Vec<_> = data.fields.members().collect();
    let types = data.fields.iter().map(|field| &field.ty);
    // Another macro may change the struct after this one has seen it. The closure is never called,
    // and compiles only if these are all the fields, with these types, and none is packed.
    Ok(quote! {
        #[inline(always)]
        fn visit<__V: ::swathe::__private::Visitor>(__visitor: &mut __V, __offset: usize) {
            let _ = |__value: &Self| {
                let Self { #(#members: _),* } = __value;
                #(let _: ::core::marker::PhantomData<*mut #types> = ::swathe::__private::type_of(&__value.#members);)*
            };
            #fields
        }
    })
}
