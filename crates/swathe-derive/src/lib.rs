//! The macros of Swathe. Use them through the `swathe` crate, which documents them.

mod bundle;
mod component;
mod data;
mod kernel;
mod lanes;
mod recover;
mod reflect;
mod total;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn finish(output: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `Component` and `Reflect`.  The trait lists what `#[component(...)]` takes.
#[proc_macro_derive(Component, attributes(component, reflect))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    recover::derive(parse_macro_input!(input), component::derive).into()
}

/// Makes a type a `Resource`, by implementing `Reflect`. Takes `#[resource(name = "...")]`.
#[proc_macro_derive(Resource, attributes(resource, reflect))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    recover::derive(parse_macro_input!(input), |input| reflect::derive(input, "resource")).into()
}

/// Makes a type an `Event`, by implementing `Reflect`. Takes `#[event(name = "...")]`.
#[proc_macro_derive(Event, attributes(event, reflect))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    recover::derive(parse_macro_input!(input), |input| reflect::derive(input, "event")).into()
}

/// Implements `Total` for a struct of totals, field by field.
#[proc_macro_derive(Total)]
pub fn derive_total(input: TokenStream) -> TokenStream {
    finish(total::derive(&parse_macro_input!(input)))
}

/// Implements `Reflect`, for a struct that is nested in a component or resource.
#[proc_macro_derive(Reflect, attributes(reflect))]
pub fn derive_reflect(input: TokenStream) -> TokenStream {
    recover::derive(parse_macro_input!(input), |input| reflect::derive(input, "reflect")).into()
}

/// Implements `Bundle` for a struct of components and other bundles.
#[proc_macro_derive(Bundle)]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    finish(bundle::derive(&parse_macro_input!(input)))
}

/// Turns a per-entity function into a loop that is compiled once for each vector level.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(kernel::expand(arguments.into(), parse_macro_input!(item)))
}

/// Lets a `#[kernel(lanes)]` call a function, or the functions of an `impl` block or an inline module.
#[proc_macro_attribute]
pub fn lanes(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(lanes::expand(arguments.into(), parse_macro_input!(item)))
}

/// What `#[swathe::lanes]` adds to a struct or an enum.
#[doc(hidden)]
#[proc_macro_derive(Lane, attributes(reflect))]
pub fn derive_lane(input: TokenStream) -> TokenStream {
    finish(lanes::shape::implement(&parse_macro_input!(input), lanes::shape::Reflected::No))
}

/// Takes items that restate another crate's, and gives only their forms on lanes.
#[doc(hidden)]
#[proc_macro]
pub fn lane_forms(items: TokenStream) -> TokenStream {
    finish(lanes::forms(parse_macro_input!(items)))
}
