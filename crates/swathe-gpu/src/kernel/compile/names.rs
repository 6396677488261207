//! Names for a shader, which are near to those of the source and never the same.

use std::collections::HashSet;

use crate::shader::is_free;

#[derive(Clone, Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// Keeps every word of some WGSL from being given out.
    pub fn reserve(&mut self, text: &str) {
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        self.0.extend(
            code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
                .map(Into::into),
        );
    }

    /// In snake case, with a number at its end if it needs one.
    pub fn fresh(&mut self, wish: &str) -> String {
        let mut spaced = String::new();
        for letter in wish.chars() {
            spaced.extend(letter.is_ascii_uppercase().then_some(' '));
            spaced.push(if letter.is_ascii_alphanumeric() {
                letter.to_ascii_lowercase()
            } else {
                ' '
            });
        }
        let name = spaced.split_whitespace().collect::<Vec<_>>().join("_");
        let is_fit = name.starts_with(char::is_alphabetic) && !name.starts_with("swathe");
        let name = if is_fit { name } else { format!("v{name}") };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut options = [name.clone()].into_iter().chain(numbered);
        options
            .find(|name| is_free(name) && self.0.insert(name.clone()))
            .expect("there is no last number")
    }
}
