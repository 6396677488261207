//! The text of a scene: its values, and the lines that they are on.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Result, Value};

pub type TomlItem<'a> = Spanned<DeValue<'a>>;

pub fn mistake(text: &[u8], offset: usize, reason: impl ToString) -> Error {
    let line = text[..offset.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1;
    Error::File { path: None, line: Some(line as u32), reason: reason.to_string().into() }
}

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a str);

impl<'a> Source<'a> {
    pub fn parse(self) -> Result<DeTable<'a>> {
        let refuse = |error: toml::de::Error| {
            mistake(self.0.as_bytes(), error.span().map_or(0, |span| span.start), error.message())
        };
        DeTable::parse(self.0).map(Spanned::into_inner).map_err(refuse)
    }

    pub fn at<T>(self, place: &Spanned<T>, reason: impl ToString) -> Error {
        mistake(self.0.as_bytes(), place.span().start, reason)
    }

    /// Blames the part of an item that some steps lead to, or as far as it does.
    pub fn within(self, item: &TomlItem, path: &[String], reason: impl ToString) -> Error {
        self.at(follow(item, path), reason)
    }

    /// How the part that some steps lead to is spelt, if it is a hexadecimal number.
    pub fn hexadecimal(self, item: &TomlItem, path: &[String]) -> Option<String> {
        let number = follow(item, path).get_ref().as_integer()?;
        (number.radix() == 16).then(|| format!("0x{}", number.as_str()))
    }

    pub fn table<'i>(self, item: &'i TomlItem<'a>, what: &str) -> Result<&'i DeTable<'a>> {
        item.get_ref().as_table().ok_or_else(|| {
            self.at(item, format_args!("{what} has to be a table, and is {}", kind(item)))
        })
    }

    pub fn list<'i>(self, item: &'i TomlItem<'a>, key: &str) -> Result<&'i [TomlItem<'a>]> {
        let hint = if item.get_ref().is_table() {
            format!("; write `[[{key}]]`, with two brackets")
        } else {
            String::new()
        };
        item.get_ref().as_array().map(|items| &items[..]).ok_or_else(|| {
            self.at(item, format_args!("`{key}` has to be a list, and is {}{hint}", kind(item)))
        })
    }

    pub fn text<'i>(self, item: &'i TomlItem<'a>, key: &str) -> Result<&'i str> {
        item.get_ref().as_str().ok_or_else(|| {
            self.at(item, format_args!("`{key}` has to be text in quotes, and is {}", kind(item)))
        })
    }

    pub fn whole(self, item: &TomlItem, key: &str) -> Result<u64> {
        let number =
            if let Value::Int(number) = self.value(item)? { number.try_into().ok() } else { None };
        number.ok_or_else(|| {
            self.at(
                item,
                format_args!("`{key}` has to be a whole number, with no quotes and no minus"),
            )
        })
    }

    pub fn value(self, item: &TomlItem) -> Result<Value> {
        let too_large = || self.at(item, "the number is too large");
        Ok(match item.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(number) => Value::Int(
                i128::from_str_radix(number.as_str(), number.radix()).map_err(|_| too_large())?,
            ),
            DeValue::Float(number) => {
                let fits = |value: &f64| !value.is_infinite() || number.as_str().contains("inf");
                Value::Float(number.as_str().parse().ok().filter(fits).ok_or_else(too_large)?)
            }
            DeValue::Boolean(value) => Value::Bool(*value),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Array(items) => {
                Value::List(items.iter().map(|item| self.value(item)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => Value::Record(
                table
                    .iter()
                    .map(|(key, item)| Ok((key.get_ref().to_string(), self.value(item)?)))
                    .collect::<Result<_>>()?,
            ),
        })
    }
}

fn follow<'i, 'a>(item: &'i TomlItem<'a>, path: &[String]) -> &'i TomlItem<'a> {
    path.iter().fold(item, |item, name| {
        let part = match item.get_ref() {
            DeValue::Table(table) => table.get(&**name),
            DeValue::Array(items) => name.parse::<usize>().ok().and_then(|at| items.get(at)),
            _ => None,
        };
        part.unwrap_or(item)
    })
}

fn kind(item: &TomlItem) -> String {
    let kind = item.get_ref().type_str();
    format!("{} {kind}", if kind.starts_with(['a', 'i']) { "an" } else { "a" })
}
