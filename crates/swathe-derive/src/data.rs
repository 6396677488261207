//! `Data`: a type as bytes, and the ids within it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Field, Fields, Member, Result, Type};

use crate::reflect::Options;

pub fn field_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn is_transient(field: &Field) -> Result<bool> {
    let mut transient = false;
    for attribute in field.attrs.iter().filter(|found| found.path().is_ident("reflect")) {
        attribute.parse_nested_meta(|meta| {
            transient = meta.path.is_ident("transient");
            if transient { Ok(()) } else { Err(meta.error("expected `transient`")) }
        })?;
    }
    Ok(transient)
}

/// The code for a struct or a variant.
struct Parts {
    pattern: TokenStream,
    shape: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
    remap: TokenStream,
}

fn parts(path: TokenStream, fields: &Fields) -> Result<Parts> {
    let (mut kept, mut skipped) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        if is_transient(field)? { skipped.push(member) } else { kept.push((member, &field.ty)) }
    }
    let (members, types): (Vec<_>, Vec<_>) = kept.into_iter().unzip();
    let (names, hides) = (members.iter().map(field_name), !skipped.is_empty());
    let locals: Vec<_> = (0..members.len()).map(|index| format_ident!("__{index}")).collect();
    Ok(Parts {
        pattern: quote!(#path { #(#members: #locals,)* .. }),
        shape: quote!({ __hides |= #hides; &[#((#names, <__p::Probe<#types>>::describe)),*] }),
        encode: quote!(#(<__p::Probe<#types>>::encode(#locals, __out);)*),
        decode: quote!(#path {
            #(#members: <__p::Probe<#types>>::decode(__input)?,)*
            #(#skipped: ::core::default::Default::default(),)*
        }),
        remap: quote!(#(<__p::Probe<#types>>::remap(#locals, __map);)*),
    })
}

/// The bodies of `shape`, `encode`, `decode` and `remap`.
fn bodies(input: &DeriveInput, via: Option<&Type>) -> Result<[TokenStream; 4]> {
    let ok = quote!(::core::result::Result::Ok);
    Ok(match (&input.data, via) {
        (_, Some(via)) => {
            let (data, proxy) = (
                quote!(<#via as __p::Data>),
                quote!(<#via as ::core::convert::From<&Self>>::from(&*self)),
            );
            [
                quote!(__schema.hides = true; #data::shape(__schema)),
                quote!(#data::encode(&#proxy, __out)),
                quote!(#data::decode(__input).and_then(__p::from_proxy)),
                quote!(if let ::core::option::Option::Some(new) = __p::remapped(#proxy, __map) { *self = new; }),
            ]
        }
        (Data::Struct(data), _) if !crate::reflect::is_packed(input) => {
            let Parts { pattern, shape, encode, decode, remap } =
                parts(quote!(Self), &data.fields)?;
            [
                quote!(__schema.record(#shape)),
                quote!(let #pattern = self; #encode),
                quote!(#ok(#decode)),
                quote!(let #pattern = self; #remap),
            ]
        }
        (Data::Enum(data), _) if !data.variants.is_empty() => {
            let (mut shapes, mut encodes, mut decodes, mut remaps) =
                (vec![], vec![], vec![], vec![]);
            for (number, syn::Variant { ident, fields, .. }) in data.variants.iter().enumerate() {
                let (Parts { pattern, shape, encode, decode, remap }, name) =
                    (parts(quote!(Self::#ident), fields)?, ident.unraw().to_string());
                shapes.push(quote!((#name, #shape)));
                encodes.push(quote!(#pattern => { __out.count(#number); #encode }));
                decodes.push(quote!(#number => #ok(#decode),));
                remaps.push(quote!(#pattern => { #remap }));
            }
            [
                quote!(__schema.variants(&[#(#shapes),*])),
                quote!(match self { #(#encodes)* }),
                quote!(match __input.count()? { #(#decodes)* __other => __p::Decoder::no_variant(__other) }),
                quote!(match self { #(#remaps)* }),
            ]
        }
        _ => [
            quote!(__p::Shape::Opaque(::core::any::type_name::<Self>().into())),
            quote!(),
            quote!(<__p::Probe<Self> as __p::Unknown<Self>>::decode(__input)),
            quote!(),
        ],
    })
}

/// The body of `heap`. It goes by the type's own fields, transient ones too, since a snapshot clones those.
fn heap(input: &DeriveInput) -> TokenStream {
    let arm = |path: TokenStream, fields: &Fields| {
        let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
        let locals: Vec<_> = (0..fields.len()).map(|index| format_ident!("__{index}")).collect();
        quote!(#path { #(#members: #locals),* } => 0 #(+ <__p::Probe<#types>>::heap(#locals))*,)
    };
    let arms: TokenStream = match &input.data {
        Data::Struct(data) if !crate::reflect::is_packed(input) => arm(quote!(Self), &data.fields),
        Data::Enum(data) if !data.variants.is_empty() => {
            let each = |syn::Variant { ident, fields, .. }: &syn::Variant| {
                arm(quote!(Self::#ident), fields)
            };
            data.variants.iter().map(each).collect()
        }
        _ => quote!(_ => 0),
    };
    quote!(match self { #arms })
}

/// The names of the `pub` fields of a struct that also has others.
fn public(input: &DeriveInput) -> Vec<String> {
    let Data::Struct(syn::DataStruct { fields, .. }) = &input.data else { return Vec::new() };
    let all = fields.iter().zip(fields.members());
    let public = all.filter(|(field, _)| matches!(field.vis, syn::Visibility::Public(_)));
    let names: Vec<_> = public.map(|(_, member)| field_name(&member)).collect();
    if names.len() < fields.len() { names } else { Vec::new() }
}

/// The items of the implementation. `__p` is the library's private module.
pub fn items(input: &DeriveInput, options: &Options) -> Result<TokenStream> {
    let Options { transient, constant, no_ids, via, .. } = options;
    let [shape, encode, decode, remap] = bodies(input, via.as_ref())?;
    let (heap, public) = (heap(input), if via.is_some() { Vec::new() } else { public(input) });
    Ok(quote! {
        const TRANSIENT: bool = #transient;
        const CONSTANT: bool = #constant;
        const NO_IDS: bool = #no_ids;

        #[inline]
        fn manners() -> __p::Manners {
            __p::Manners { spelling: <__p::Probe<Self>>::spelling(), public: &[#(#public),*] }
        }

        #[inline]
        fn heap(&self) -> usize { #heap }

        #[inline]
        fn cloner() -> ::core::option::Option<fn(&Self) -> Self> { <__p::Probe<Self>>::cloner() }

        #[inline]
        fn defaulter() -> ::core::option::Option<fn() -> Self> { <__p::Probe<Self>>::defaulter() }

        #[inline]
        #[allow(unused_mut)]
        fn shape(__schema: &mut __p::Schema) -> __p::Shape {
            let mut __hides = false;
            let __shape = { #shape };
            __schema.hides |= __hides;
            __shape
        }

        #[inline]
        fn encode(&self, __out: &mut __p::Encoder) { #encode }

        #[inline]
        fn decode(__input: &mut __p::Decoder<'_>) -> ::core::result::Result<Self, ::std::string::String> { #decode }

        #[inline]
        fn remap(&mut self, __map: __p::Remap<'_>) { #remap }
    })
}
