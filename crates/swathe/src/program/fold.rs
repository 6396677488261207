//! Works out what is constant, and undoes the tricks with bits that lanes are written in.
//!
//! No operation is left with constants alone. A shader compiler would work that out itself, and refuse it if it overflowed.

use super::{Graph, Item, Node, Op, Type};

const SIGN: u32 = 1 << 31;

/// The result of an operation on constants.
fn evaluate(op: Op, [a, b, c]: [u64; 3]) -> Option<u64> {
    use Op::*;
    let ([x, y, z], [m, n]) =
        ([a, b, c].map(|bits| f32::from_bits(bits as u32)), [a as i32, b as i32]);
    let (float, mask) = (|x: f32| u64::from(x.to_bits()), |holds| u64::from(holds).wrapping_neg());
    Some(match op {
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Add | AddWide => a.wrapping_add(b),
        Sub | SubWide => a.wrapping_sub(b),
        Mul | MulWide => a.wrapping_mul(b),
        MulHigh => (a * b) >> 32,
        Div | DivWide => a.checked_div(b).unwrap_or(0),
        Rem | RemWide => a.checked_rem(b).unwrap_or(0),
        DivSigned => m.checked_div(n).unwrap_or(m) as u64,
        SqrtWide => a.isqrt(),
        ShiftLeft => a << (b % 32),
        ShiftRight => a >> (b % 32),
        ShiftRightSigned => (m >> (b % 32)) as u64,
        CountOnes => m.count_ones().into(),
        LeadingZeros => m.leading_zeros().into(),
        Equal => mask(a == b),
        Less => mask(m < n),
        Below => mask(a < b),
        AddF32 => float(x + y),
        SubF32 => float(x - y),
        MulF32 => float(x * y),
        DivF32 => float(x / y),
        RemF32 => float(x % y),
        MinF32 => float(x.min(y)),
        MaxF32 => float(x.max(y)),
        MulAddF32 => float(x.mul_add(y, z)),
        SqrtF32 => float(x.sqrt()),
        FloorF32 => float(x.floor()),
        EqualF32 => mask(x == y),
        LessF32 => mask(x < y),
        AtMostF32 => mask(x <= y),
        I32ToF32 => float(m as f32),
        U32ToF32 | U64ToF32 => float(a as f32),
        I64ToF32 => float(a as i64 as f32),
        F32ToI32 => x as i32 as u64,
        F32ToU32 => (x as u32).into(),
        F32ToI64 => x as i64 as u64,
        F32ToU64 => x as u64,
        _ => return None,
    })
}

impl Graph {
    /// The simplest node for an operation.
    pub fn apply(&mut self, op: Op, arguments: &[Node]) -> Node {
        let ty = self.result(op, arguments);
        let mut constants = [0; 3];
        let known = (constants.iter_mut().zip(arguments))
            .all(|(constant, &node)| self.value(node).map(|value| *constant = value).is_some());
        match known.then(|| evaluate(op, constants)).flatten() {
            Some(bits) if ty == Type::Wide => {
                let halves = [bits as u32, (bits >> 32) as u32].map(|half| self.constant(half));
                self.apply(Op::Pair, &halves)
            }
            Some(bits) => self.constant(bits as u32),
            None => self.simplify(op, arguments).unwrap_or_else(|| self.intern(op, ty, arguments)),
        }
    }

    /// A word of a look-up. A grid can keep that of a neighbour beside its point, which saves a read from anywhere in memory.
    pub(crate) fn look_up(
        &mut self,
        parameter: usize,
        word: usize,
        ty: Type,
        id: [Node; 2],
    ) -> Node {
        if let Op::Index(search) = self[id[0]].op
            && let Some([slot]) =
                self.arguments(id[1], Op::Carried { search, item: Item::Generation })
            && self[id[0]].arguments == [slot]
        {
            return self.intern(
                Op::Carried { search, item: Item::LookUp { parameter, word } },
                ty,
                &[slot],
            );
        }
        self.intern(Op::LookUp { parameter, word }, ty, &id[..if word == 0 { 2 } else { 1 }])
    }

    /// That of a constant of one word or two.
    fn value(&self, node: Node) -> Option<u64> {
        let [low, high] = self.arguments(node, Op::Pair).unwrap_or([node, Node::ZERO]);
        Some(u64::from(self.bits(high)?) << 32 | u64::from(self.bits(low)?))
    }

    fn result(&self, op: Op, arguments: &[Node]) -> Type {
        use Op::*;
        let mut types = arguments.iter().map(|&node| self[node].ty);
        match op {
            Select => match types.skip(1).find(|&ty| ty != Type::Any) {
                Some(Type::Bool) => Type::U32,
                ty => ty.unwrap_or(Type::Any),
            },
            And | Or | Xor | Add | Sub | Mul if types.any(|ty| ty == Type::I32) => Type::I32,
            ShiftLeft if self[arguments[0]].ty == Type::I32 => Type::I32,
            DivSigned | ShiftRightSigned | F32ToI32 => Type::I32,
            Equal | Less | Below | EqualF32 | LessF32 | AtMostF32 => Type::Bool,
            AddF32 | SubF32 | MulF32 | DivF32 | RemF32 | MinF32 | MaxF32 | MulAddF32 | NegF32
            | AbsF32 | SqrtF32 | FloorF32 | Math(_) | I32ToF32 | U32ToF32 | I64ToF32 | U64ToF32 => {
                Type::F32
            }
            Pair | AddWide | SubWide | MulWide | DivWide | RemWide | SqrtWide | F32ToI64
            | F32ToU64 => Type::Wide,
            _ => Type::U32,
        }
    }

    fn simplify(&mut self, op: Op, arguments: &[Node]) -> Option<Node> {
        match (op, arguments) {
            (Op::Select, &[test, yes, no]) => self.select(test, yes, no),
            (Op::Low | Op::High, &[wide]) => self
                .arguments::<2>(wide, Op::Pair)
                .map(|halves| halves[usize::from(op == Op::High)]),
            (Op::Pair, &[low, high]) => {
                let [wide] = self.arguments(low, Op::Low)?;
                (self.arguments(high, Op::High) == Some([wide])).then_some(wide)
            }
            (
                Op::And
                | Op::Or
                | Op::Xor
                | Op::Add
                | Op::Mul
                | Op::AddWide
                | Op::MulWide
                | Op::Equal,
                &[a, b],
            ) => self.binary(op, a, b).or_else(|| self.binary(op, b, a)),
            (_, &[a, b]) => self.binary(op, a, b),
            _ => None,
        }
    }

    fn select(&mut self, test: Node, yes: Node, no: Node) -> Option<Node> {
        Some(match self.condition(test) {
            Node::ZERO => no,
            condition if condition == Node::ONES || yes == no => yes,
            condition if self.is_mask(yes) && self.is_mask(no) => self.choose(condition, yes, no),
            condition if condition != test => self.apply(Op::Select, &[condition, yes, no]),
            _ => return None,
        })
    }

    fn binary(&mut self, op: Op, a: Node, b: Node) -> Option<Node> {
        use Op::*;
        let (is_float, are_masks) = (self[a].ty == Type::F32, self.is_mask(a) && self.is_mask(b));
        let narrow = |wide| self.arguments(wide, Pair).filter(|&[_, high]| high == Node::ZERO);
        Some(match (op, self.value(b)) {
            (
                Or | Xor | Add | Sub | AddWide | SubWide | ShiftLeft | ShiftRight
                | ShiftRightSigned,
                Some(0),
            )
            | (Mul | MulWide | Div | DivSigned | DivWide, Some(1)) => a,
            (And | Mul | MulWide | Div | Rem | DivSigned | Below, Some(0)) => b,
            (And, _) if self.is_mask(b) => self.apply(Select, &[b, a, Node::ZERO]),
            (Or, _) if self.is_mask(b) => self.apply(Select, &[b, Node::ONES, a]),
            (Xor | Equal, _) if are_masks => {
                let other = self.not(b);
                if op == Xor { self.choose(a, other, b) } else { self.choose(a, b, other) }
            }
            (Equal, _) if a == b => Node::ONES,
            (Xor, Some(bits)) if is_float && bits == SIGN.into() => self.apply(NegF32, &[a]),
            (Xor, _)
                if is_float
                    && self
                        .arguments(b, And)
                        .is_some_and(|[x, sign]| x == a && self.bits(sign) == Some(SIGN)) =>
            {
                self.apply(AbsF32, &[a])
            }
            // The number of a variant is often a choice among constants.
            (Equal, Some(_)) if self[a].ty == Type::Any && self[a].op == Select => {
                let [test, yes, no] = self.arguments(a, Select)?;
                let [yes, no] = [yes, no].map(|side| self.apply(Equal, &[side, b]));
                self.choose(test, yes, no)
            }
            // A loop over neighbours then needs no count of them.
            (Below, _) => {
                let Count(search) = self[b].op else { return None };
                let slot = self.apply(Seek(search), &[a]);
                let none = self.apply(Equal, &[slot, Node::ONES]);
                self.not(none)
            }
            (MulWide | DivWide | RemWide, _) => {
                let words = [narrow(a)?[0], narrow(b)?[0]];
                let halves = match op {
                    MulWide => [self.apply(Mul, &words), self.apply(MulHigh, &words)],
                    DivWide => [self.apply(Div, &words), Node::ZERO],
                    _ => [self.apply(Rem, &words), Node::ZERO],
                };
                self.apply(Pair, &halves)
            }
            _ => return None,
        })
    }
}
