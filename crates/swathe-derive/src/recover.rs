//! After a mistake in a derive's options, the type still gets its traits, so that its uses give no false errors.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Data, DeriveInput, Meta, MetaList, Result, parse_quote};

/// What `derive` makes of `input`. If it fails, that is its error, and what it makes with the options that it accepts.
pub fn derive(
    mut input: DeriveInput,
    derive: impl Fn(&DeriveInput) -> Result<TokenStream>,
) -> TokenStream {
    let mut output = match derive(&input) {
        Ok(output) => return output,
        Err(error) => error.into_compile_error(),
    };
    let fields: Vec<_> = match &mut input.data {
        Data::Struct(data) => data.fields.iter_mut().collect(),
        Data::Union(data) => data.fields.named.iter_mut().collect(),
        Data::Enum(data) => {
            data.variants.iter_mut().flat_map(|variant| &mut variant.fields).collect()
        }
    };
    fields.into_iter().for_each(|field| field.attrs.retain(|attribute| !is_ours(attribute)));
    let ours: Vec<_> = input.attrs.extract_if(.., |attribute| is_ours(attribute)).collect();
    for attribute in ours {
        let Meta::List(MetaList { path, tokens, .. }) = attribute.meta else { continue };
        let tokens = Vec::from_iter(tokens);
        let is_comma = |token: &_| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
        for option in tokens.split(is_comma) {
            input.attrs.push(parse_quote!(#[#path(#(#option)*)]));
            if derive(&input).is_err() {
                input.attrs.pop();
            }
        }
    }
    output.extend(derive(&input));
    output
}

fn is_ours(attribute: &Attribute) -> bool {
    ["component", "resource", "event", "reflect"].iter().any(|name| attribute.path().is_ident(name))
}
