//! What each word of a [`Lane`] is, with its name.

use super::{Class, Lane};
use crate::program::{Type, Word};

/// A number, a `bool`, an id, or the number of a variant.
#[derive(Clone)]
pub struct Scalar {
    /// The fields that lead to it, each after a `_`.
    pub path: String,
    pub at: usize,
    pub words: usize,
    pub class: Class,
    /// Each enum that it lies in, as the word that has the number of its variant, and the number that this needs there.
    pub within: Vec<(usize, u32)>,
    /// The names of the variants, if it is the number of one.
    pub variants: &'static [&'static str],
}

/// The scalars of a type, in the order of its words.
#[derive(Default)]
pub struct Outline {
    pub(crate) scalars: Vec<Scalar>,
    /// Whether some type in it may have comparisons of its own.
    pub(crate) has_unknown_comparisons: bool,
    path: String,
    within: Vec<(usize, u32)>,
}

impl Outline {
    /// That of `T`.
    pub fn of<T: Lane>() -> Self {
        let mut outline = Self::default();
        T::outline(&mut outline);
        outline
    }

    fn push(&mut self, class: Class, words: usize, variants: &'static [&'static str]) -> usize {
        let at = self.scalars.last().map_or(0, |last| last.at + last.words);
        let (path, within) = (self.path.clone(), self.within.clone());
        self.scalars.push(Scalar { path, at, words, class, within, variants });
        at
    }

    /// Adds a number, a `bool` or an id.
    pub fn scalar(&mut self, class: Class, words: usize) {
        self.push(class, words, &[]);
    }

    /// Adds the number of a variant, and returns its word.
    pub fn tag(&mut self, variants: &'static [&'static str]) -> usize {
        self.push(Class::Unsigned, 1, variants)
    }

    /// Adds a field, which may be in the variant with a number. One with no name takes that of the whole.
    pub fn field(&mut self, name: &str, variant: Option<(usize, u32)>, outline: fn(&mut Self)) {
        let (path, within) = (self.path.len(), self.within.len());
        if !name.is_empty() {
            self.path += &format!("_{name}");
        }
        self.within.extend(variant);
        outline(self);
        self.path.truncate(path);
        self.within.truncate(within);
    }

    /// Adds the whole of a user's type, which may be declared to compare field by field.
    pub fn users(&mut self, compares_fields: bool, outline: fn(&mut Self)) {
        let before = self.has_unknown_comparisons;
        outline(self);
        self.has_unknown_comparisons = before || !compares_fields;
    }

    /// Each word of a value with this name.
    pub fn words(&self, name: &str) -> Vec<Word> {
        let each = |&Scalar { ref path, words, class, variants, .. }: &Scalar| {
            let word = |end, ty| Word { name: format!("{name}{path}{end}"), ty, variants };
            match (class, words) {
                (Class::Entity, _) => {
                    vec![word("_index", Type::U32), word("_generation", Type::U32)]
                }
                (_, 2) => vec![word("_low", Type::U32), word("_high", Type::U32)],
                (Class::Bool, _) => vec![word("", Type::Bool)],
                (Class::Float, _) => vec![word("", Type::F32)],
                (Class::Signed, _) => vec![word("", Type::I32)],
                _ => vec![word("", Type::U32)],
            }
        };
        self.scalars.iter().flat_map(each).collect()
    }
}
