//! `each_lane`: a closure that is kept as it is, and is given each lane's variables in turn.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprCall, Result};

use super::expression::peel;
use super::{Binding, Body, Mode, Operand, refuse};
use crate::lanes::{formats, mentions, replace};

impl Body {
    pub(super) fn each_lane(&mut self, call: &ExprCall) -> Result<Operand> {
        let Some(Expr::Closure(closure)) = call.args.first().map(peel) else {
            return refuse(
                &call.args,
                "see what `each_lane` runs",
                "write the closure in the call",
            );
        };
        let (lines, this) = (closure.to_token_stream(), format_ident!("__self"));
        let (mut before, mut after, mut seen) = (TokenStream::new(), Vec::new(), Vec::new());
        for Binding { name, operand, mutable } in self.scope.clone().into_iter().rev() {
            let text = name.to_string();
            if seen.contains(&text) || !(mentions(&lines, &text) || formats(lines.clone(), &text)) {
                continue;
            }
            let name = if text == "self" { this.clone() } else { name };
            seen.push(text);
            let Operand::Place(place, mode, _) = operand else {
                return refuse(
                    name,
                    "hand this variable to `each_lane`",
                    "define it inside the closure, or name its parts",
                );
            };
            let (place, lent) = (self.define(place), self.fresh());
            before.extend(match mode {
                Mode::Value if !mutable => quote!(let #name = #place.read_lane(__lane);),
                Mode::Value => quote!(let (mut #name, #lent) = (#place.read_lane(__lane), #place.read_lane(__lane));),
                Mode::Shared => quote!(let #lent = (&__l::Borrow(#place)).lend(__lane); let #name = &*#lent;),
                Mode::Mut => quote!(let mut #lent = __l::LendMut::lend(#place, __g, __lane); let mut #name = &mut #lent.0;),
                Mode::OptionMut => quote!(let mut #lent = __l::LendMut::lend(#place, __g, __lane); let mut #name = #lent.0.as_mut();),
            });
            after.extend(match mode {
                Mode::Value if mutable => Some(quote!(#place.write_lane(__lane, &#lent, &#name);)),
                Mode::Mut | Mode::OptionMut => {
                    Some(quote!(__l::LendMut::give_back(#place, __lane, #lent);))
                }
                _ => None,
            });
        }
        let lines = replace(lines, "self", &this.into_token_stream());
        Ok(self.compute(
            100,
            quote! {
                __g.each_lane(|__lane| {
                    use __l::{Copied as _, Lend as _};
                    #before
                    let __result = ::swathe::each_lane(#lines);
                    #(#after)*
                    __result
                })
            },
        ))
    }
}
