//! What the types in a signature become on lanes.
//!
//! A shared reference inside a value is erased, and the value holds a copy: nothing can change while it is borrowed. A
//! reference that is a whole parameter stays a place.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, GenericArgument, Lifetime, PathArguments, Result, Type, parse_quote};

use super::body::Mode;

/// The parameters of kernels that have a lifetime, which is usually left out.
const BORROWING: [&str; 7] =
    ["Res", "Query", "Single", "EventWriter", "Effects", "Reduce", "ParCommands"];

/// Those that stand for the value of a cache. Without type arguments, such a name is a type of the user's.
const CACHED: [&str; 2] = ["Cached", "Nearby"];

pub fn peel(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => peel(&inner.elem),
        Type::Paren(inner) => peel(&inner.elem),
        _ => ty,
    }
}

/// The last name of a path, and its type arguments.
pub fn named(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let Type::Path(path) = peel(ty) else { return None };
    let last = path.path.segments.last()?;
    let arguments = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    let types = arguments.into_iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some((last.ident.to_string(), types.collect()))
}

/// The type of a value, without its references.
pub fn erased(ty: &Type) -> Result<Type> {
    struct Eraser(Option<Error>);

    impl VisitMut for Eraser {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let span = ty.span();
            let mut refuse = |message| _ = self.0.get_or_insert(Error::new(span, message));
            match ty {
                Type::Reference(reference) => {
                    if reference.mutability.is_some() {
                        refuse(super::body::NO_MUT_VALUE);
                    }
                    *ty = (*reference.elem).clone();
                    return self.visit_type_mut(ty);
                }
                Type::ImplTrait(_) | Type::TraitObject(_) | Type::FnPtr(_) => {
                    refuse(
                        "a marked function needs to know this type\nhelp: name the type, or use an enum",
                    );
                }
                _ => {}
            }
            visit_mut::visit_type_mut(self, ty);
        }
    }

    let (mut ty, mut eraser) = (ty.clone(), Eraser(None));
    eraser.visit_type_mut(&mut ty);
    eraser.0.map_or(Ok(ty), Err)
}

/// The type with every lifetime as `'static`, so that it can stand in the header of an `impl`.
pub fn with_static(ty: &Type) -> Type {
    struct Static;

    impl VisitMut for Static {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = parse_quote!('static);
        }

        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            reference.lifetime = Some(parse_quote!('static));
            self.visit_type_mut(&mut reference.elem);
        }

        fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
            if BORROWING
                .iter()
                .chain(&CACHED)
                .chain(&["Related", "Index"])
                .any(|name| segment.ident == name)
            {
                match &mut segment.arguments {
                    PathArguments::AngleBracketed(list)
                        if !matches!(list.args.first(), Some(GenericArgument::Lifetime(_))) =>
                    {
                        list.args.insert(0, parse_quote!('static));
                    }
                    none @ PathArguments::None if segment.ident == "ParCommands" => {
                        *none = PathArguments::AngleBracketed(parse_quote!(<'static>))
                    }
                    _ => {}
                }
            }
            visit_mut::visit_path_segment_mut(self, segment);
        }
    }

    let mut ty = ty.clone();
    Static.visit_type_mut(&mut ty);
    ty
}

/// Whether a kernel's parameter is something other than its entity's own data.
pub fn is_shared_by_rows(ty: &Type) -> bool {
    named(ty).is_some_and(|(name, arguments)| match &arguments[..] {
        [inner] if name == "Option" => is_shared_by_rows(inner),
        [_, ..] if CACHED.contains(&&*name) => true,
        _ => BORROWING.contains(&&*name),
    })
}

/// What a name for a parameter of this type stands for.
pub fn mode(ty: &Type) -> Mode {
    if let Type::Reference(reference) = peel(ty) {
        return if reference.mutability.is_some() { Mode::Mut } else { Mode::Shared };
    }
    match named(ty).as_ref().map(|(name, arguments)| (&**name, &arguments[..])) {
        Some(("EventWriter" | "Effects" | "Reduce" | "ParCommands", _)) => Mode::Mut,
        Some(("Option", [inner])) if mode(inner) == Mode::Mut => Mode::OptionMut,
        _ if is_shared_by_rows(ty) => Mode::Shared,
        _ => Mode::Value,
    }
}

/// The type of the place that a helper gets for a parameter. For a slice, it is `sequence`, with a bound.
pub fn target(
    ty: &Type,
    sequence: &syn::Ident,
    bounds: &mut Vec<TokenStream>,
) -> Result<TokenStream> {
    match peel(ty) {
        Type::Reference(reference) => return target(&reference.elem, sequence, bounds),
        Type::Slice(slice) => {
            let item = erased(&slice.elem)?;
            bounds.push(
                quote!(#sequence: ::swathe::__private::lanes::Sequence<Item = #item> + ?Sized),
            );
            return Ok(sequence.to_token_stream());
        }
        _ => {}
    }
    let library = quote!(::swathe::__private::lanes);
    Ok(match named(ty).as_ref().map(|(name, arguments)| (&**name, &arguments[..])) {
        Some(("EventWriter", [event])) => quote!(#library::Events<#event>),
        Some(("Effects", [effect])) => quote!(#library::Sent<#effect>),
        Some(("Reduce", [total])) => quote!(#library::Tally<#total>),
        Some(("ParCommands", [])) => quote!(#library::LaneCommands),
        Some(("Res" | "Single", [inner, ..])) => erased(inner)?.into_token_stream(),
        Some((name, [_, ..])) if CACHED.contains(&name) => {
            let ty = with_static(ty);
            quote!(<#ty as ::core::ops::Deref>::Target)
        }
        Some(("Query", [_, ..])) => {
            let arguments = named(ty).into_iter().flat_map(|found| found.1).map(with_static);
            quote!(::swathe::Query<'_, #(#arguments),*>)
        }
        Some(("Option", [inner])) if mode(ty) == Mode::OptionMut => {
            let inner = target(inner, sequence, bounds)?;
            quote!(::core::option::Option<#inner>)
        }
        _ => erased(ty)?.into_token_stream(),
    })
}
