//! Writes a function's body again, for a group of entities under a mask.
//!
//! The output is a flat list of `let`s, in the order in which the plain body evaluates things. Every variable gets a fresh
//! name, and references exist only here: each is a place, with a [`Mode`] that says whether binding it copies.

mod call;
mod control;
mod expression;
mod iterator;
mod pattern;
mod scalar;

use std::rc::Rc;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, Error, Expr, Ident, Pat, Result, Type};

use control::Frame;

pub const NO_MUT_VALUE: &str = "a marked function cannot choose, return or store a `&mut`\n\
    help: write through it in each branch, or choose an index and write to `array[index]`";

/// What an expression that names a place stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The value that is there.
    Value,
    Shared,
    Mut,
    /// An `Option<&mut T>`, as the place of an `Option<T>`.
    OptionMut,
}

/// The result of an expression.
#[derive(Clone)]
pub enum Operand {
    /// A `Varying` that nothing else has, and whether all its lanes are known to be equal.
    Value(Ident, bool),
    /// An expression for a `Place`, which has no effect.
    Place(TokenStream, Mode, bool),
    /// Plain Rust that names no variable.
    Constant(TokenStream),
    /// A tuple that has not been built, so it may hold references.
    Tuple(Vec<Operand>),
    /// A closure with the variables that it sees. Each call is written out.
    Closure(Rc<(syn::ExprClosure, Vec<Binding>)>),
    /// No lane gets here.
    Never,
}

impl Operand {
    pub fn value(name: Ident) -> Self {
        Self::Value(name, false)
    }

    pub fn place(tokens: TokenStream, mode: Mode) -> Self {
        Self::Place(tokens, mode, false)
    }

    fn unit() -> Self {
        Self::Constant(quote!(()))
    }

    fn is_uniform(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Value(_, true) | Self::Place(_, _, true))
    }

    fn holds_reference(&self) -> bool {
        match self {
            Self::Place(_, mode, _) => *mode != Mode::Value,
            Self::Tuple(parts) => parts.iter().any(Self::holds_reference),
            _ => false,
        }
    }
}

#[derive(Clone)]
pub struct Binding {
    name: Ident,
    operand: Operand,
    mutable: bool,
}

struct Body {
    out: TokenStream,
    scope: Vec<Binding>,
    frames: Vec<Frame>,
    /// The outermost frame that a jump has gone to, in the region that is being written.
    reach: usize,
    /// Roughly the vector instructions so far.
    cost: u32,
    names: usize,
    /// Where errors in the code that is being written should point.
    span: Span,
    /// The function's own name.
    own: Option<Ident>,
    /// Whether it is a free function, and so is called by its name alone.
    is_free: bool,
}

/// A name as a type, for the traits that are looked up by one.
fn name(text: impl ToString) -> TokenStream {
    let hash = super::hash(text.to_string().trim_start_matches("r#"));
    quote!(__l::NameHash::<#hash>)
}

/// Makes errors in the tokens that this macro wrote point at `span`. The user's own keep their places.
pub fn located(span: Span, tokens: TokenStream) -> TokenStream {
    fn each(ours: &str, span: Span, tokens: TokenStream) -> TokenStream {
        let relocate = |mut token: TokenTree| {
            let old = token.span();
            if let TokenTree::Group(group) = &token {
                token =
                    proc_macro2::Group::new(group.delimiter(), each(ours, span, group.stream()))
                        .into();
            }
            token.set_span(if format!("{old:?}") == ours { span } else { old });
            token
        };
        tokens.into_iter().map(relocate).collect()
    }
    each(&format!("{:?}", Span::call_site()), Span::call_site().located_at(span), tokens)
}

fn refuse<T>(at: impl Spanned, what: &str, help: &str) -> Result<T> {
    Err(Error::new(at.span(), format!("a marked function cannot {what}\nhelp: {help}")))
}

const EACH_LANE: &str = "run it for one entity at a time, inside `swathe::each_lane(|| ...)`";

/// The statements and final value of the body on lanes, or its first error.
pub fn lower(
    parameters: Vec<(Pat, Operand)>,
    block: &Block,
    (own, is_free): (Option<&Ident>, bool),
    output: &Type,
) -> TokenStream {
    let (out, scope, frames) = Default::default();
    let mut body = Body {
        out,
        scope,
        frames,
        reach: usize::MAX,
        cost: 0,
        names: 0,
        span: block.span(),
        own: own.cloned(),
        is_free,
    };
    let used = !matches!(output, Type::Tuple(tuple) if tuple.elems.is_empty());
    let result =
        body.function(parameters, (block.to_token_stream(), used), |body| body.block(block, used));
    match result.and_then(|result| body.value(result)) {
        Ok(value) => {
            let (statements, value) = (body.out, located(body.span, value));
            quote!(#statements #value)
        }
        Err(error) => {
            let error = error.into_compile_error();
            quote!(#error; loop {})
        }
    }
}

impl Body {
    fn fresh(&mut self) -> Ident {
        self.names += 1;
        format_ident!("__v{}", self.names)
    }

    fn emit(&mut self, statements: TokenStream) {
        self.out.extend(located(self.span, statements));
    }

    fn define(&mut self, expression: TokenStream) -> Ident {
        let name = self.fresh();
        self.emit(quote!(let #name = #expression;));
        name
    }

    /// A mask that collects lanes.
    fn collector(&mut self) -> Ident {
        let name = self.fresh();
        self.emit(quote!(let mut #name = __g.waiting();));
        name
    }

    fn compute(&mut self, cost: u32, expression: TokenStream) -> Operand {
        self.cost += cost;
        Operand::value(self.define(expression))
    }

    /// Writes `work` into statements of its own, with a scope of its own.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(TokenStream, T)> {
        let (outer, variables) = (std::mem::take(&mut self.out), self.scope.len());
        let result = work(self)?;
        self.scope.truncate(variables);
        Ok((std::mem::replace(&mut self.out, outer), result))
    }

    fn find(&self, name: &Ident) -> Option<&Binding> {
        self.scope.iter().rfind(|binding| binding.name.unraw() == name.unraw())
    }

    fn variable(&self, expression: &Expr) -> Option<&Binding> {
        let Expr::Path(path) = expression else { return None };
        self.find(path.path.get_ident()?)
    }

    /// An expression for the operand as a `Varying`. A reference is read through.
    fn read(&mut self, operand: Operand) -> Result<TokenStream> {
        Ok(match operand {
            Operand::Value(name, _) => name.into_token_stream(),
            Operand::Place(place, ..) => self.define(quote!(#place.load())).into_token_stream(),
            Operand::Constant(constant) => quote!(__g.splat(#constant)),
            Operand::Never => quote!(__g.zero()),
            Operand::Closure(closure) => {
                return refuse(
                    &closure.0,
                    "pass a closure on",
                    "call it here, write a marked function, or put the whole call in `swathe::each_lane`",
                );
            }
            Operand::Tuple(parts) => {
                let blanks = parts.iter().map(|_| quote!(_));
                let tuple = self.define(quote!(__g.zero::<(#(#blanks,)*)>()));
                for (index, part) in parts.into_iter().enumerate() {
                    let (part, index) = (self.value(part)?, name(index));
                    self.emit(quote!(#tuple.at().field(#index, #index).init(#part);));
                }
                tuple.into_token_stream()
            }
        })
    }

    /// Like `read`, for a value that is kept. A write through a copy of a `&mut` would be lost.
    fn value(&mut self, operand: Operand) -> Result<TokenStream> {
        match operand {
            Operand::Place(_, Mode::Mut | Mode::OptionMut, _) => {
                Err(Error::new(self.span, NO_MUT_VALUE))
            }
            _ => self.read(operand),
        }
    }

    /// An expression for the operand as a `Place`.
    fn place(&mut self, operand: Operand) -> Result<TokenStream> {
        Ok(match operand {
            Operand::Place(place, ..) => place,
            Operand::Value(name, _) => quote!(#name.at()),
            Operand::Constant(constant) => {
                let reference = self.define(quote!(&(#constant)));
                quote!(__g.uniform(#reference))
            }
            other => {
                let value = self.read(other)?;
                let name = self.define(value);
                quote!(#name.at())
            }
        })
    }

    /// Copies a value out of its place, so that later writes leave it alone. A reference stays one.
    fn keep(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Place(place, Mode::Value, uniform) => {
                Operand::Value(self.define(quote!(#place.load())), uniform)
            }
            Operand::Tuple(parts) => {
                Operand::Tuple(parts.into_iter().map(|part| self.keep(part)).collect())
            }
            other => other,
        }
    }

    /// The operand in a form that can be used any number of times.
    fn pin(&mut self, operand: Operand) -> Result<Operand> {
        let uniform = operand.is_uniform();
        Ok(match operand {
            Operand::Tuple(parts) => {
                Operand::Tuple(parts.into_iter().map(|part| self.pin(part)).collect::<Result<_>>()?)
            }
            Operand::Value(..) | Operand::Constant(_) | Operand::Never => {
                Operand::Place(self.place(operand)?, Mode::Value, uniform)
            }
            other => other,
        })
    }

    /// Gives an operand a name, for code that this macro writes as plain Rust and then lowers.
    fn alias(&mut self, operand: Operand) -> Result<Ident> {
        let (name, operand) = (self.fresh(), self.pin(operand)?);
        self.scope.push(Binding { name: name.clone(), operand, mutable: false });
        Ok(name)
    }

    fn evaluate(&mut self, expression: &Expr) -> Result<Operand> {
        self.expression(expression, true)
    }

    fn read_of(&mut self, expression: &Expr) -> Result<TokenStream> {
        let operand = self.evaluate(expression)?;
        self.read(operand)
    }

    fn place_of(&mut self, expression: &Expr) -> Result<TokenStream> {
        let operand = self.evaluate(expression)?;
        self.place(operand)
    }

    fn kept(&mut self, expression: &Expr) -> Result<Operand> {
        let operand = self.evaluate(expression)?;
        let outer = std::mem::replace(&mut self.span, expression.span());
        let kept = self.keep(operand);
        self.span = outer;
        Ok(kept)
    }
}
