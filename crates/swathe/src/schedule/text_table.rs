//! Prints a table of text, with its columns aligned.

use std::fmt;

/// Each heading starts with `<` or `>`, for the side that its column keeps to.
pub fn write_table(
    f: &mut fmt::Formatter<'_>,
    headings: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    let titles = headings.iter().map(|heading| heading[1..].to_owned()).collect();
    let rows: Vec<Vec<String>> = std::iter::once(titles).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..headings.len()).filter_map(width).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).zip(headings).map(|((cell, &width), heading)| {
            if heading.starts_with('<') {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    });
    f.write_str(&lines.collect::<Vec<_>>().join("\n"))
}
