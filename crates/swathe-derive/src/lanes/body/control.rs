//! Branches, loops and jumps, as changes to the mask of live lanes.
//!
//! Every branch is written out in turn, with the lanes that take it. A lane that jumps waits in a mask of its target's until
//! the code gets there.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, Ident, Label, Lifetime, Pat, Result, Stmt};

use super::expression::peel;
use super::{Body, EACH_LANE, Mode, Operand, refuse};

/// A branch that costs this much is jumped over if no lane takes it. A cheaper one costs less than a wrong guess.
const WORTH_SKIPPING: u32 = 24;

/// Where paths meet, and the value that they bring.
pub struct Join {
    lanes: Ident,
    value: Ident,
    used: bool,
    arrivals: usize,
}

/// Something that can be jumped out of.
pub struct Frame {
    exit: Join,
    label: Option<Lifetime>,
    kind: Target,
}

enum Target {
    Function,
    Block,
    /// With the lanes that wait for the next round.
    Loop(Ident),
}

/// One arm of a branch. It gets the mask that collects the lanes which go on to the next.
type Test<'a> = Box<dyn Fn(&mut Body, &Ident) -> Result<()> + 'a>;

enum Then<'a> {
    Expr(&'a Expr),
    Block(&'a Block),
}

impl Body {
    fn join(&mut self, used: bool) -> Join {
        Join { lanes: self.fresh(), value: self.fresh(), used, arrivals: 0 }
    }

    /// The live lanes get to a join with a value, and wait there.
    fn arrive(&mut self, join: &mut Join, value: Operand) -> Result<()> {
        if matches!(value, Operand::Never) {
            return Ok(());
        }
        let Join { lanes, value: place, .. } = join;
        if join.used {
            let value = self.value(value)?;
            self.cost += 2;
            self.emit(quote!(__g.store(#place.at(), #value);));
        }
        self.emit(quote!(__g.park(&mut #lanes);));
        join.arrivals += 1;
        Ok(())
    }

    /// Writes a region whose paths all end at the join that `work` returns, or jump out.
    fn region(&mut self, work: impl FnOnce(&mut Self) -> Result<Join>) -> Result<Operand> {
        let reach = std::mem::replace(&mut self.reach, usize::MAX);
        let (statements, Join { lanes, value, used, arrivals }) = self.apart(work)?;
        let (outer, has_value) = (self.define(quote!(__g.live())), used && arrivals > 0);
        // If no lane can leave, saying so lets LLVM forget the masks within.
        let after =
            if self.reach < self.frames.len() { quote!(#lanes.lanes()) } else { quote!(#outer) };
        self.reach = self.reach.min(reach);
        let declaration = has_value.then(|| quote!(let #value = __g.unjoined();));
        self.emit(quote!(let mut #lanes = __g.waiting(); #declaration));
        self.out.extend(quote!({ #statements }));
        let joined = has_value.then(|| quote!(__g.join(&#value);));
        self.emit(quote!(__g.set_live(#after); #joined));
        Ok(match arrivals {
            0 => Operand::Never,
            _ if has_value => Operand::value(value),
            _ => Operand::unit(),
        })
    }

    /// Writes `work`, in a way that is jumped over if it is costly and no lane is live.
    pub(super) fn skippable(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.cost;
        let (statements, ()) = self.apart(work)?;
        let test = (self.cost - before >= WORTH_SKIPPING).then(|| quote!(if __g.any()));
        self.out.extend(quote!(#test { #statements }));
        Ok(())
    }

    /// Writes `work` inside a frame, and has the lanes that reach its end leave it too.
    fn framed(
        &mut self,
        (kind, label): (Target, Option<&Label>),
        used: bool,
        work: impl FnOnce(&mut Self) -> Result<Operand>,
    ) -> Result<Operand> {
        self.region(|body| {
            let exit = body.join(used);
            body.frames.push(Frame { exit, label: label.map(|label| label.name.clone()), kind });
            let result = work(body)?;
            let mut exit = body.frames.pop().expect("pushed above").exit;
            body.arrive(&mut exit, result)?;
            Ok(exit)
        })
    }

    /// The body of a function or a closure.
    pub(super) fn function(
        &mut self,
        parameters: Vec<(Pat, Operand)>,
        (source, used): (TokenStream, bool),
        work: impl FnOnce(&mut Self) -> Result<Operand>,
    ) -> Result<Operand> {
        for (pattern, operand) in parameters {
            self.declare(&pattern, operand)?;
        }
        if crate::lanes::mentions(&source, "return") || source.to_string().contains('?') {
            return self.framed((Target::Function, None), used, work);
        }
        let result = work(self)?;
        Ok(if used { self.keep(result) } else { Operand::unit() })
    }

    fn jump(&mut self, found: impl Fn(&Frame) -> bool, value: Option<&Expr>) -> Result<Operand> {
        let value = value.map_or(Ok(Operand::unit()), |value| self.evaluate(value))?;
        self.leave(found, value)
    }

    /// `?`, which gives the part that is there as a place.
    pub(super) fn attempt(&mut self, whole: Operand) -> Result<Operand> {
        let (whole, others, name) = (self.pin(whole)?, self.collector(), self.fresh());
        self.test(&syn::parse_quote_spanned!(self.span=> Some(#name)), whole.clone(), &others)?;
        let (part, present, whole) =
            (self.scope.pop(), self.define(quote!(__g.live())), self.place(whole)?);
        self.emit(quote!(__g.set_live(#others.lanes());));
        let residual = self.compute(0, quote!(__g.residual(#whole)));
        self.leave(|frame| matches!(frame.kind, Target::Function), residual)?;
        self.emit(quote!(__g.set_live(#present);));
        Ok(part.map_or(Operand::Never, |part| part.operand))
    }

    fn leave(&mut self, found: impl Fn(&Frame) -> bool, value: Operand) -> Result<Operand> {
        // The plain body has the error for a jump to nowhere.
        let Some(depth) = self.frames.iter().rposition(found) else { return Ok(Operand::Never) };
        self.reach = self.reach.min(depth);
        let mut frame = self.frames.remove(depth);
        self.arrive(&mut frame.exit, value)?;
        self.frames.insert(depth, frame);
        Ok(Operand::Never)
    }

    pub(super) fn block(&mut self, block: &Block, used: bool) -> Result<Operand> {
        let variables = self.scope.len();
        let mut items: Vec<_> = block
            .stmts
            .iter()
            .filter_map(
                |found| if let Stmt::Item(item) = found { Some(item.clone()) } else { None },
            )
            .collect();
        let result = if items.is_empty() {
            self.statements(&block.stmts, used)?
        } else {
            let forms: TokenStream = items.iter_mut().map(crate::lanes::mark_inner).collect();
            self.framed((Target::Block, None), used, |body| {
                body.out.extend(quote!(#(#items)* #forms));
                body.statements(&block.stmts, used)
            })?
        };
        self.scope.truncate(variables);
        Ok(if used { self.keep(result) } else { result })
    }

    fn statements(&mut self, statements: &[Stmt], used: bool) -> Result<Operand> {
        for (index, statement) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            let start: TokenStream = statement.to_token_stream().into_iter().take(2).collect();
            if !matches!(statement, Stmt::Item(_))
                && start.to_string().starts_with('#')
                && crate::lanes::mentions(&start, "cfg")
            {
                return refuse(statement, "have `#[cfg]` on a statement", "use `if cfg!(...)`");
            }
            self.span = statement.span();
            let reach = std::mem::replace(&mut self.reach, usize::MAX);
            let result = match statement {
                Stmt::Local(local) => self.local(local)?,
                Stmt::Item(_) => Operand::unit(),
                Stmt::Macro(call) => self.macro_call(&call.mac)?,
                Stmt::Expr(expression, semicolon) => {
                    self.expression(expression, used && rest.is_empty() && semicolon.is_none())?
                }
            };
            let leaves = self.reach < self.frames.len();
            self.reach = self.reach.min(reach);
            let is_tail = matches!(
                statement,
                Stmt::Expr(_, None) | Stmt::Macro(syn::StmtMacro { semi_token: None, .. })
            );
            if matches!(result, Operand::Never) || (rest.is_empty() && is_tail) {
                return Ok(result);
            }
            if leaves && !rest.is_empty() {
                return self.region(|body| {
                    let mut join = body.join(used);
                    body.skippable(|body| {
                        let result = body.statements(rest, used)?;
                        body.arrive(&mut join, result)
                    })?;
                    Ok(join)
                });
            }
        }
        Ok(Operand::unit())
    }

    fn local(&mut self, local: &syn::Local) -> Result<Operand> {
        let Some(init) = &local.init else {
            let blank = self.compute(0, quote!(__g.zero()));
            let first = self.scope.len();
            self.declare(&local.pat, blank)?;
            self.scope[first..].iter_mut().for_each(|binding| binding.mutable = true);
            self.announce(first, true);
            return Ok(Operand::unit());
        };
        let value = self.evaluate(&init.expr)?;
        let Some((_, otherwise)) = &init.diverge else {
            let result =
                if matches!(value, Operand::Never) { Operand::Never } else { Operand::unit() };
            let first = self.scope.len();
            self.declare(&local.pat, value)?;
            self.announce(first, false);
            return Ok(result);
        };
        let (others, first) = (self.collector(), self.scope.len());
        self.test(&local.pat, value, &others)?;
        let (bound, matched) = (self.scope.split_off(first), self.define(quote!(__g.live())));
        self.emit(quote!(__g.set_live(#others.lanes());));
        self.skippable(|body| body.expression(otherwise, false).map(drop))?;
        self.emit(quote!(__g.set_live(#matched);));
        self.scope.extend(bound);
        Ok(Operand::unit())
    }

    /// Leaves live the lanes for which a condition holds, and adds the others to `others`.
    pub(super) fn condition(&mut self, condition: &Expr, others: &Ident) -> Result<()> {
        match peel(condition) {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                self.condition(&both.left, others)?;
                self.condition(&both.right, others)
            }
            Expr::Binary(either) if matches!(either.op, BinOp::Or(_)) => {
                let (held, failed) = (self.collector(), self.collector());
                self.condition(&either.left, &failed)?;
                self.emit(quote!(__g.park(&mut #held); __g.set_live(#failed.lanes());));
                self.condition(&either.right, others)?;
                self.emit(quote!(__g.resume(&mut #held);));
                Ok(())
            }
            Expr::Let(binding) => {
                let value = self.evaluate(&binding.expr)?;
                self.test(&binding.pat, value, others)
            }
            other => {
                let holds = self.evaluate(other)?;
                self.split(holds, others)
            }
        }
    }

    pub(super) fn split(&mut self, holds: Operand, others: &Ident) -> Result<()> {
        let holds = self.read(holds)?;
        self.emit(quote!(__g.split(__l::Varying::<__S, bool>::mask(#holds), &mut #others);));
        Ok(())
    }

    /// The value of `&&` or `||`.
    pub(super) fn truth(&mut self, condition: &Expr) -> Result<Operand> {
        let reach = std::mem::replace(&mut self.reach, usize::MAX);
        let (outer, others) = (self.define(quote!(__g.live())), self.collector());
        self.condition(condition, &others)?;
        let value = self.compute(1, quote!(__g.boolean(__g.live())));
        self.emit(if self.reach < self.frames.len() {
            quote!(__g.resume(&mut #others);)
        } else {
            quote!(__g.set_live(#outer);)
        });
        self.reach = self.reach.min(reach);
        Ok(value)
    }

    fn branch(&mut self, arms: Vec<(Test, Option<Then>)>, used: bool) -> Result<Operand> {
        self.region(|body| {
            let (mut join, others) = (body.join(used), body.collector());
            for (test, then) in arms {
                let variables = body.scope.len();
                test(body, &others)?;
                body.skippable(|body| {
                    let result = match then {
                        Some(Then::Expr(expression)) => body.expression(expression, used)?,
                        Some(Then::Block(block)) => body.block(block, used)?,
                        None => Operand::unit(),
                    };
                    if let Some(Then::Expr(expression)) = then {
                        body.span = expression.span();
                    }
                    body.arrive(&mut join, result)
                })?;
                body.emit(quote!(__g.set_live(__g.none()); __g.resume(&mut #others);));
                body.scope.truncate(variables);
            }
            Ok(join)
        })
    }

    fn match_arms(&mut self, choice: &syn::ExprMatch, used: bool) -> Result<Operand> {
        let value = self.evaluate(&choice.expr)?;
        let value = self.pin(value)?;
        let mut cases = Vec::new();
        for arm in &choice.arms {
            if arm.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) {
                return refuse(arm, "have `#[cfg]` on an arm", "use `if cfg!(...)` as its guard");
            }
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            // Alternatives that bind lead to different places, so each gets the arm to itself.
            match pattern {
                Pat::Or(any) if super::pattern::binds(pattern) => {
                    cases.extend(any.cases.iter().map(|case| (case, guard, arm)))
                }
                _ => cases.push((pattern, guard, arm)),
            }
        }
        // Every pattern is tested before any arm has written, so that no arm has to wait for the one before.
        let (last, mut arms) = (cases.len().saturating_sub(1), Vec::new());
        for (index, (pattern, guard, arm)) in cases.into_iter().enumerate() {
            let first = self.scope.len();
            let matching = self
                .matching(pattern, value.clone())?
                .filter(|_| index < last)
                .map(|lanes| self.define(lanes));
            let bound = self.scope.split_off(first);
            let test = move |body: &mut Self, others: &Ident| {
                body.scope.extend(bound.iter().cloned());
                matching
                    .iter()
                    .for_each(|lanes| body.emit(quote!(__g.split(#lanes, &mut #others);)));
                guard.map_or(Ok(()), |guard| body.condition(guard, others))
            };
            arms.push((Box::new(test) as Test, Some(Then::Expr(&arm.body))));
        }
        self.branch(arms, used)
    }

    /// A loop, which may have a `Count` and a name for its step. `enter` starts a round: it gets the masks of the lanes that have finished, and of those that
    /// sit the round out.
    pub(super) fn repeat(
        &mut self,
        (steps, label): (Option<(&Ident, &Ident)>, Option<&Label>),
        ends: bool,
        enter: impl FnOnce(&mut Self, &Ident, &Ident) -> Result<()>,
        block: &Block,
    ) -> Result<Operand> {
        self.cost += WORTH_SKIPPING;
        let [waiting, finished, rounds] = [(); 3].map(|()| self.fresh());
        let (start, header, counted, once) = match steps {
            Some((count, step)) => {
                let counted = quote!(let #step = #rounds.step(#step););
                (
                    quote!(#count.rounds(__g)),
                    quote!(for #step in 0..#rounds.most),
                    counted,
                    quote!(),
                )
            }
            None => (
                quote!(__g.endless()),
                quote!(loop),
                quote!(),
                quote!(if __S::RECORDS {
                    break;
                }),
            ),
        };
        self.framed((Target::Loop(waiting.clone()), label), !ends, |body| {
            body.emit(quote!(let mut #finished = __g.waiting(); let #rounds = #start;));
            let (round, ()) = body.apart(|body| {
                body.emit(quote!(let mut #waiting = __g.waiting(); #counted));
                enter(body, &finished, &waiting)?;
                let entered = body.define(quote!(__g.live()));
                let reach = std::mem::replace(&mut body.reach, usize::MAX);
                body.block(block, false)?;
                // If no lane can jump, saying so keeps the mask out of the loop's state.
                let jumps = body.reach < body.frames.len();
                body.reach = body.reach.min(reach);
                body.emit(
                    quote!(if !#jumps { __g.set_live(#entered); } __g.resume(&mut #waiting);),
                );
                Ok(())
            })?;
            body.out.extend(quote!(#header { if !__g.proceeds() { break; } #round #once }));
            body.emit(quote!(#rounds.end(__g); __g.resume(&mut #finished);));
            Ok(if ends { Operand::unit() } else { Operand::Never })
        })
    }

    pub(super) fn control(&mut self, expression: &Expr, used: bool) -> Result<Operand> {
        let is_loop = |label: &Option<Lifetime>, frame: &Frame| match label {
            Some(_) => frame.label == *label,
            None => matches!(frame.kind, Target::Loop(_)),
        };
        match expression {
            Expr::Block(syn::ExprBlock { label: None, block, .. }) => self.block(block, used),
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                self.framed((Target::Block, label.as_ref()), used, |body| body.block(block, used))
            }
            Expr::If(choice) => {
                let test: Test = Box::new(|body, others| body.condition(&choice.cond, others));
                let otherwise =
                    choice.else_branch.as_ref().map(|(_, otherwise)| Then::Expr(otherwise));
                self.branch(
                    vec![
                        (test, Some(Then::Block(&choice.then_branch))),
                        (Box::new(|_, _| Ok(())), otherwise),
                    ],
                    used,
                )
            }
            Expr::Match(choice) => self.match_arms(choice, used),
            Expr::Loop(repeated) => self.repeat(
                (None, repeated.label.as_ref()),
                false,
                |_, _, _| Ok(()),
                &repeated.body,
            ),
            Expr::While(repeated) => {
                let enter = |body: &mut Self, finished: &Ident, _: &Ident| {
                    body.condition(&repeated.cond, finished)?;
                    body.emit(quote!(if !__g.any() {
                        break;
                    }));
                    Ok(())
                };
                self.repeat((None, repeated.label.as_ref()), true, enter, &repeated.body)
            }
            Expr::ForLoop(repeated) => self.for_loop(repeated),
            Expr::Return(leave) => {
                self.jump(|frame| matches!(frame.kind, Target::Function), leave.expr.as_deref())
            }
            Expr::Break(leave) => {
                self.jump(|frame| is_loop(&leave.label, frame), leave.expr.as_deref())
            }
            Expr::Continue(next) => {
                if let Some(depth) =
                    self.frames.iter().rposition(|frame| is_loop(&next.label, frame))
                    && let Target::Loop(waiting) = &self.frames[depth].kind
                {
                    self.reach = self.reach.min(depth);
                    self.emit(quote!(__g.park(&mut #waiting);));
                }
                Ok(Operand::Never)
            }
            _ => refuse(expression, "run this on lanes", EACH_LANE),
        }
    }
}

impl Mode {
    /// That of a part of what a pattern is matched against.
    pub(super) fn of_part(self) -> Self {
        if self == Self::OptionMut { Self::Mut } else { self }
    }
}
