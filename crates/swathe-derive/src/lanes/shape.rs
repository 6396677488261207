//! `Lane`, `Field` and `Variant`: how a struct or an enum is held in lanes.
//!
//! `Lane` is conditional on every field having it. So a type with a `String` in it still compiles, and its other fields can
//! be read through a reference.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Data, DeriveInput, Fields, Generics, Member, Result, Type, parse_quote};

use super::{hash, mentions, replace};
use crate::data::{field_name, is_transient};

/// A variant, or a whole struct.
struct Case<'a> {
    path: TokenStream,
    /// The `V` of its `Field`s.
    name: TokenStream,
    /// Empty for a struct.
    variant: String,
    fields: &'a Fields,
}

/// What `Reflect` makes of a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Reflected {
    No,
    ByFields,
    /// Through another type, which may be there to keep an invariant. So lanes can read its fields, but not make one.
    Via,
}

pub fn implement(input: &DeriveInput, reflected: Reflected) -> Result<TokenStream> {
    let cases: Vec<_> = match &input.data {
        Data::Struct(data) if !crate::reflect::is_packed(input) => {
            vec![Case {
                path: quote!(Self),
                name: quote!(0),
                variant: String::new(),
                fields: &data.fields,
            }]
        }
        Data::Enum(data) if !data.variants.is_empty() => (data.variants.iter())
            .map(|syn::Variant { ident, fields, .. }| {
                let name = hash(&ident.unraw().to_string()).into_token_stream();
                Case {
                    path: quote!(Self::#ident),
                    name,
                    variant: ident.unraw().to_string(),
                    fields,
                }
            })
            .collect(),
        _ => return Ok(quote!()),
    };
    let (ident, is_enum) = (&input.ident, matches!(input.data, Data::Enum(_)));
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(__l::Lane)));
    let (_, type_generics, _) = input.generics.split_for_impl();
    let this = quote!(#ident #type_generics);
    let types: Vec<_> = (cases.iter().flat_map(|case| case.fields))
        .map(|field| replace(field.ty.to_token_stream(), "Self", &this))
        .collect();
    let tag = usize::from(is_enum);
    // The size of a field has to be the same here as in `Lane`, so whatever decides it is required of both.
    for (ty, field) in types.iter().zip(cases.iter().flat_map(|case| case.fields)) {
        if has_projection(&field.ty, &input.generics) {
            generics.make_where_clause().predicates.push(parse_quote!((#ty): __l::Lane));
        }
    }

    let mut any_variant = generics.clone();
    if !is_enum {
        any_variant.params.push(parse_quote!(const __V: u64));
    }
    let (impl_generics, _, where_clause) = any_variant.split_for_impl();
    let (mut names, mut place) = (TokenStream::new(), tag);
    let variants = cases.iter().map(|case| &case.variant);
    let mut outline =
        if is_enum { quote!(let __tag = __outline.tag(&[#(#variants),*]);) } else { quote!() };
    for (number, Case { path, name, variant, fields }) in (0u32..).zip(&cases) {
        let name = if is_enum { name.clone() } else { quote!(__V) };
        let items = is_enum.then(|| {
            quote! {
                const NUMBER: ::core::option::Option<u32> = ::core::option::Option::Some(#number);
                #[inline(always)]
                fn is(&self) -> bool { ::core::matches!(self, #path { .. }) }
            }
        });
        names.extend(
            quote!(impl #impl_generics __l::Variant<#name> for #this #where_clause { #items }),
        );
        for (member, field) in fields.members().zip(*fields) {
            let (ty, label, field) =
                (&field.ty, label(variant, fields, &member), hash(&field_name(&member)));
            let variant = if is_enum {
                quote!(::core::option::Option::Some((__tag, #number)))
            } else {
                quote!(::core::option::Option::None)
            };
            outline.extend(quote!(__outline.field(#label, #variant, <#ty as __l::Lane>::outline);));
            names.extend(quote! {
                #[diagnostic::do_not_recommend]
                impl #impl_generics __l::HasField<#name, #field, #ty> for #this #where_clause {
                    const WORDS: (usize, usize) = __l::words_of::<Self>(#place);
                    const NAME: &'static str = #label;
                    #[inline(always)]
                    fn get(&self) -> ::core::option::Option<&#ty> {
                        match self { #path { #member: __0, .. } => ::core::option::Option::Some(__0), _ => ::core::option::Option::None }
                    }
                }
            });
            place += 1;
        }
    }
    // A type of std or glam compares by its fields, and says nothing of the types in those.
    if !says(input, "restated") {
        let declared = says(input, "compares_fields");
        outline = quote!(__outline.users(#declared, |__outline| { #outline }));
    }
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let tag_size = is_enum.then(|| quote!(1,));
    names.extend(quote! {
        impl #impl_generics __l::Fields for #this #where_clause {
            const SIZES: &'static [usize] = &[#tag_size #(<__p::Probe<#types>>::WORDS),*];
        }
    });

    let parameters: Vec<_> = (input.generics.type_params().map(|parameter| &parameter.ident))
        .chain(input.generics.const_params().map(|parameter| &parameter.ident))
        .collect();
    let mut seen: Vec<_> = parameters.iter().map(ToString::to_string).collect();
    for ty in &types {
        if !seen.contains(&ty.to_string()) {
            seen.push(ty.to_string());
            // Without a binder, a bound that has no parameter in it is an error if it does not hold.
            let binder = (!parameters.iter().any(|name| mentions(ty, &name.to_string())))
                .then(|| quote!(for<'__a>));
            let ty: Type = parse_quote!(#ty);
            generics.make_where_clause().predicates.push(parse_quote!(#binder (#ty): __l::Lane));
        }
    }
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (words, wrapper) = if parameters.is_empty() {
        (quote!([__R; #tag #(+ <__p::Probe<#types>>::WORDS)*]), quote!())
    } else {
        // A public trait's type cannot name the private type of a field, so it gets a public wrapper.
        let mut with_word = generics.clone();
        with_word.params.push(parse_quote!(__R));
        let (declared, used, _) = with_word.split_for_impl();
        let fields = quote!(([__R; #tag], #(<#types as __l::Lane>::Words<__R>,)*), ::core::marker::PhantomData<#this>);
        (quote!(__Words #used), quote!(pub struct __Words #declared (#fields) #where_clause;))
    };

    let (mut encodes, mut decodes, mut walks) = (Vec::new(), Vec::new(), Vec::new());
    for (number, Case { path, name, fields, .. }) in (0u32..).zip(&cases) {
        let members: Vec<Member> = fields.members().collect();
        let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
        let locals: Vec<_> = (0..members.len()).map(|index| format_ident!("__{index}")).collect();
        let at = members.iter().zip(&types).map(|(member, ty)| {
            let field = hash(&field_name(member));
            quote!(__at + __l::start_of::<Self, #ty, #name, #field>())
        });
        let (at, pattern) = (at.collect::<Vec<_>>(), quote!(#path { #(#members: #locals),* }));
        let write_tag = is_enum.then(|| quote!(__words[__at] = #number;));
        encodes.push(quote!(#pattern => { #write_tag #(<#types as __l::Lane>::encode(#locals, __words, #at);)* }));
        let arm = if number as usize + 1 == cases.len() { quote!(_) } else { quote!(#number) };
        decodes.push(
            quote!(#arm => #path { #(#members: <#types as __l::Lane>::decode(__words, #at)),* },),
        );
        walks.push(if is_enum {
            quote! {{
                let __sample = __l::sample(#path { #(#members: __l::zeroed::<#types>()),* });
                let mut __walker = __l::Walk::variant::<Self>(__walker, &*__sample, #number, __offset, __at);
                if let #pattern = &*__sample {
                    #(__l::Walk::field::<#types, false>(&mut __walker, __offset + __l::offset_in::<Self, #types>(&*__sample, #locals), #at);)*
                }
            }}
        } else {
            let kept = fields.iter().map(|field| Ok(!is_transient(field)?)).collect::<Result<Vec<_>>>()?;
            quote!(#({
                let (__offset, __at) = (__offset + ::core::mem::offset_of!(Self, #members), #at);
                if const { #kept && <__p::Probe<#types>>::REFLECTED } {
                    __l::Walk::field::<#types, true>(__walker, __offset, __at)
                } else {
                    __l::Walk::field::<#types, false>(__walker, __offset, __at)
                }
            })*)
        });
    }
    let (selector, walk, variants) = match is_enum {
        false => (quote!(()), quote!(#(#walks)*), quote!()),
        true => (
            quote!(__words[__at]),
            quote!(__l::Walk::variants::<Self>(__walker, __offset, __at)),
            quote! {
                unsafe impl #impl_generics __l::Variants for #this #where_clause {
                    #[inline(always)]
                    unsafe fn walk_variants<__W: __l::Walk>(__walker: &__W, __offset: usize, __at: usize) { unsafe { #(#walks)* } }
                }
            },
        ),
    };
    let (class, divided) = (class(input), reflected == Reflected::ByFields && !is_enum);
    // The `unsafe impl`s hold because the patterns compile only if these are all the variants and fields, the offsets are
    // the compiler's, and what is reflected is asked of `Probe`, as `Reflect::visit` asks it.
    let lane = (reflected != Reflected::Via).then(|| quote! {
            #wrapper
            #variants

            #[diagnostic::do_not_recommend]
            unsafe impl #impl_generics __l::Lane for #this #where_clause {
                type Itself = Self;
                type Words<__R> = #words;
                const DIVIDED: bool = #divided;
                #class

                #[inline(always)]
                fn encode(&self, __words: &mut [u32], __at: usize) { match self { #(#encodes)* } }

                #[inline(always)]
                fn decode(__words: &[u32], __at: usize) -> Self { match #selector { #(#decodes)* } }

                #[inline]
                fn outline(__outline: &mut __l::Outline) { #outline }

                #[inline(always)]
                unsafe fn walk<__W: __l::Walk>(__walker: &mut __W, __offset: usize, __at: usize) { unsafe { #walk } }
            }
    });
    Ok(quote! {
        #[allow(warnings, clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            use ::swathe::__private::{self as __p, Fallback as _, lanes as __l};

            #names
            #lane
        };
    })
}

/// The name of a field in a recorded program. The only field of a tuple struct needs none.
fn label(variant: &str, fields: &Fields, member: &Member) -> String {
    let own = if matches!((member, fields.len()), (Member::Unnamed(_), 1)) {
        String::new()
    } else {
        field_name(member)
    };
    format!("{variant}_{own}").trim_matches('_').into()
}

/// Whether a type names an associated type of a parameter, as in `T::Item` or `<T as Trait>::Item`.
fn has_projection(ty: &Type, generics: &Generics) -> bool {
    struct Finder<'a>(&'a Generics, bool);

    impl VisitMut for Finder<'_> {
        fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
            let is_projection = ty.qself.is_some() || ty.path.segments.len() > 1;
            let start =
                ty.qself.as_ref().map_or(ty.path.segments[0].ident.to_token_stream(), |qself| {
                    qself.ty.to_token_stream()
                });
            self.1 |= is_projection
                && self
                    .0
                    .type_params()
                    .any(|parameter| mentions(&start, &parameter.ident.to_string()));
            syn::visit_mut::visit_type_path_mut(self, ty);
        }
    }

    let mut finder = Finder(generics, false);
    finder.visit_type_mut(&mut ty.clone());
    finder.1
}

/// The discriminants of an enum without fields. `as` cannot give them, since it refuses an enum with a destructor.
fn class(input: &DeriveInput) -> Option<TokenStream> {
    let Data::Enum(data) = &input.data else { return None };
    let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut words = reprs
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    let integer = words.find(|word| {
        matches!(word, TokenTree::Ident(_)) && word.to_string().starts_with(['u', 'i'])
    });
    let integer = integer.map_or(quote!(isize), ToTokens::into_token_stream);
    let (mut base, mut step) = (quote!(0i64), -1i64);
    let discriminants = data.variants.iter().map(|variant| {
        step += 1;
        if let Some((_, value)) = &variant.discriminant {
            (base, step) = (quote!({ let __value: #integer = #value; __value as i64 }), 0);
        }
        variant.fields.is_empty().then(|| quote!(i64::wrapping_add(#base, #step)))
    });
    let discriminants = discriminants.collect::<Option<Vec<_>>>()?;
    Some(quote!(const CLASS: __l::Class = __l::Class::Unit(&[#(#discriminants),*]);))
}

/// Whether some attribute of the type has a word among its options.
fn says(input: &DeriveInput, word: &str) -> bool {
    let lists = input.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.flat_map(|list| list.tokens.clone()).any(|token| token.to_string() == word)
}
