//! Pieces of WGSL expressions, which know when they need brackets.

use swathe::device::Type;

/// How loosely an expression binds. WGSL asks for brackets in more places than C does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Primary,
    Unary,
    Product,
    Sum,
    /// A shift, or an operation on bits.
    Bits,
    Comparison,
    And,
    Or,
}

#[derive(Clone)]
pub struct Text(pub String, Level);

pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::U32 | Type::Any => "u32",
        Type::I32 => "i32",
        Type::F32 => "f32",
        Type::Wide => "vec2u",
    }
}

impl Text {
    /// A name, or anything else that never needs brackets.
    pub fn name(name: impl Into<String>) -> Self {
        Self(name.into(), Level::Primary)
    }

    pub fn literal(bits: u32, ty: Type) -> Self {
        let text = match (ty, f32::from_bits(bits)) {
            (Type::Bool, _) => (bits != 0).to_string(),
            (Type::I32, _) if bits == 1 << 31 => "i32(-2147483648)".into(),
            (Type::I32, _) => format!("{}i", bits as i32),
            (Type::F32, float) if !float.is_finite() => format!("from_bits({bits:#x}u)"),
            // With no suffix it is read as an `f64` first, which is only exact enough for ordinary sizes.
            (Type::F32, float) if format!("{float:?}").contains('e') => format!("{float:?}f"),
            (Type::F32, float) => format!("{float:?}"),
            _ if bits < 100_000 => format!("{bits}u"),
            _ => format!("{bits:#x}u"),
        };
        let level = if text.starts_with('-') { Level::Unary } else { Level::Primary };
        Self(text, level)
    }

    fn within(self, most: Level) -> String {
        if self.1 <= most { self.0 } else { format!("({})", self.0) }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let mut arguments: Vec<_> = arguments.into_iter().collect();
        let last = arguments.pop().map(|last| last.0);
        // A `<` and a later `>` would be read as the brackets of a template.
        let all: Vec<_> = arguments
            .into_iter()
            .map(|argument| argument.within(Level::Bits))
            .chain(last)
            .collect();
        Self::name(format!("{function}({})", all.join(", ")))
    }

    pub fn member(self, member: &str) -> Self {
        Self::name(format!("{}.{member}", self.within(Level::Primary)))
    }

    pub fn prefixed(self, operator: char) -> Self {
        Self(format!("{operator}{}", self.within(Level::Primary)), Level::Unary)
    }

    pub fn binary(self, operator: &str, right: Self) -> Self {
        use Level::*;
        let (level, most) = match operator {
            "*" | "/" | "%" => (Product, [Product, Unary]),
            "+" | "-" => (Sum, [Sum, Product]),
            "&" | "|" | "^" | "<<" | ">>" => (Bits, [Unary; 2]),
            "&&" => (And, [And; 2]),
            "||" => (Or, [&self, &right].map(|side| if side.1 == Or { Or } else { Comparison })),
            _ => (Comparison, [Sum; 2]),
        };
        Self(format!("{} {operator} {}", self.within(most[0]), right.within(most[1])), level)
    }

    /// The same bits as another type.
    pub fn cast(self, from: Type, to: Type) -> Self {
        match (from, to) {
            _ if from == to => self,
            (Type::Bool, _) => {
                Self::call("select", [Self::literal(0, to), Self::literal(!0, to), self])
            }
            (_, Type::Bool) => self.cast(from, Type::U32).binary("!=", Self::name("0u")),
            (Type::F32, _) | (_, Type::F32) => {
                Self::call(&format!("bitcast<{}>", type_name(to)), [self])
            }
            _ => Self::call(type_name(to), [self]),
        }
    }
}
