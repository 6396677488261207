//! Writes random kernels for `src/programs.rs`. `LANES_SEED` and `LANES_PROGRAMS` give other ones, and more.

use std::fmt::Write;

const TYPES: [&str; 5] = ["u32", "i32", "u8", "i64", "f32"];

struct Variable {
    place: String,
    ty: &'static str,
    mutable: bool,
}

struct Writer {
    random: fastrand::Rng,
    variables: Vec<Variable>,
    loops: Vec<String>,
    names: usize,
    /// Whether it may write something that can panic.
    risky: bool,
}

impl Writer {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn variable(&mut self, ty: &str, mutable: bool) -> String {
        let fitting =
            self.variables.iter().filter(|found| found.ty == ty && (found.mutable || !mutable));
        self.pick(&fitting.map(|found| found.place.clone()).collect::<Vec<_>>())
    }

    fn condition(&mut self, depth: u32) -> String {
        let (ty, less) = (self.pick(&TYPES), depth.saturating_sub(1));
        if self.variables.iter().any(|found| found.ty == "bool") && self.random.u32(..3) == 0 {
            return self.variable("bool", false);
        }
        match self.random.u32(..if depth == 0 { 3 } else { 6 }) {
            0 => format!(
                "{} {} {}",
                self.value(ty, less),
                self.pick(&["<", "<=", ">", "!="]),
                self.value(ty, less)
            ),
            1 => format!("{} % 3 == 0", self.variable("u32", false)),
            2 => format!("{} > {}", self.variable("u8", false), self.random.u8(..)),
            3 => format!("!({})", self.condition(less)),
            _ => format!(
                "({} {} {})",
                self.condition(less),
                self.pick(&["&&", "||"]),
                self.condition(less)
            ),
        }
    }

    fn value(&mut self, ty: &'static str, depth: u32) -> String {
        let variable = self.variable(ty, false);
        let Some(less) = depth.checked_sub(1) else { return variable };
        let (a, b, other) = (self.value(ty, less), self.value(ty, less), self.pick(&TYPES));
        match (self.random.u32(..11), ty) {
            (0, _) => format!("({a} + {}{ty})", self.random.u8(..100)),
            (1 | 2, _) => format!("({a} {} {b})", self.pick(&["+", "-", "*"])),
            (3, _) => format!("({} as {ty})", self.value(other, less)),
            (4, _) => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(less)),
            (5 | 6, "f32") => {
                format!("({a}.{}() * table.scale)", self.pick(&["abs", "floor", "fract", "signum"]))
            }
            (5, _) if self.risky => format!("({a} / {b})"),
            (5, _) => format!(
                "({{ let (n, d) = ({a}, {b}); if d > 0 {{ n {} d }} else {{ n }} }})",
                self.pick(&["/", "%"])
            ),
            (6, _) => format!("({a} {} {b})", self.pick(&["^", "&", "|"])),
            (7, _) => {
                let limit = if self.risky { 7 } else { 6 };
                format!("(table.numbers[{} as usize % {limit}] as {ty})", self.value("u32", less))
            }
            (8, _) => format!("(s.slots[{} as usize % 4] as {ty})", self.value("u32", less)),
            (9, _) => format!("s.maybe.map_or({a}, |n| n as {ty})"),
            _ => variable,
        }
    }

    /// Writes a block in which some more variables are in scope.
    fn block(&mut self, depth: u32, bound: Vec<(String, &'static str, bool)>) -> String {
        let known = self.variables.len();
        self.variables.extend(bound.into_iter().map(|(place, ty, mutable)| Variable {
            place,
            ty,
            mutable,
        }));
        let first = self.random.bool().then(|| self.binding());
        let statements: Vec<_> = first
            .into_iter()
            .chain((0..self.random.u32(1..4)).map(|_| self.statement(depth)))
            .collect();
        self.variables.truncate(known);
        format!("{{\n{}\n}}", statements.join("\n"))
    }

    fn looped(
        &mut self,
        label: &str,
        depth: u32,
        bound: Vec<(String, &'static str, bool)>,
    ) -> String {
        self.loops.push(label.into());
        let block = self.block(depth, bound);
        self.loops.pop();
        block
    }

    fn binding(&mut self) -> String {
        let (ty, name) = (self.pick(&TYPES), self.name());
        let options = [(ty, self.value(ty, 2)), ("bool", self.condition(1))];
        let ((ty, value), mutable) = (self.pick(&options), self.random.bool());
        self.variables.push(Variable { place: name.clone(), ty, mutable });
        format!("let {}{name} = {value};", if mutable { "mut " } else { "" })
    }

    fn statement(&mut self, depth: u32) -> String {
        let (ty, name, less) = (self.pick(&TYPES), self.name(), depth.saturating_sub(1));
        let (value, condition) = (self.value(ty, 2), self.condition(1));
        // Within an arm that borrows it, the mode cannot be named.
        let borrowed = self.variables.iter().any(|variable| variable.place.starts_with("(*"));
        match self.random.u32(if depth == 0 { 0..9 } else { 3..17 }) {
            3 => self.binding(),
            2 => format!("s.slots[{} as usize % 4] ^= {value} as u32;", self.variable("u8", false)),
            4 => format!("notes.send(Note({}, {value} as f32));", self.value("u32", 1)),
            5 => format!("sum.add(Sum({}, {value} as i64));", self.variable("f32", false)),
            6 if !borrowed => {
                let modes = [
                    format!("Count({value} as u32)"),
                    format!("Drift {{ by: s.x, wide: {value} as i64 }}"),
                ];
                format!(
                    "s.mode = if {condition} {{ Mode::{} }} else {{ Mode::Off }};",
                    self.pick(&modes)
                )
            }
            7 => format!("s.maybe = ({condition}).then_some({value} as i32);"),
            8 => {
                let jumps = self
                    .loops
                    .iter()
                    .flat_map(|label| [format!("break '{label}"), format!("continue '{label}")]);
                let jumps: Vec<_> = jumps.chain(["return".into()]).collect();
                format!("if {condition} {{ {}; }}", self.pick(&jumps))
            }
            9 | 10 => format!(
                "if {condition} {} else {}",
                self.block(less, vec![]),
                self.block(less, vec![])
            ),
            11 if !borrowed => {
                let counting = self.block(less, vec![(format!("(*{name})"), "u32", true)]);
                let drifting = self.block(
                    less,
                    vec![(format!("(*{name})"), "f32", true), (format!("(*{name}w)"), "i64", true)],
                );
                let arms = format!(
                    "Mode::Count({name}) if {condition} => {counting} Mode::Drift {{ by: {name}, wide: {name}w }} => {drifting}"
                );
                format!("match &mut s.mode {{ {arms} _ => {} }}", self.block(less, vec![]))
            }
            12 => format!(
                "if let Some({name}) = s.maybe && {condition} {}",
                self.block(less, vec![(name.clone(), "i32", false)])
            ),
            13 => format!(
                "'{name}: for {name} in 0..{value} as u32 % 4 {}",
                self.looped(&name, less, vec![(name.clone(), "u32", false)])
            ),
            14 => format!(
                "'{name}: for &{name} in &table.numbers {}",
                self.looped(&name, less, vec![(name.clone(), "u32", false)])
            ),
            15 => {
                let body = self.looped(&name, less, vec![]);
                format!(
                    "let mut {name} = 0; '{name}: while {name} < 3 && {condition} {{ {name} += 1; {body} }}"
                )
            }
            _ => format!("{} {} {value};", self.variable(ty, true), self.pick(&["=", "+=", "-="])),
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (seed, count, mut text) =
        (setting("LANES_SEED", 1), setting("LANES_PROGRAMS", 8), String::new());
    for (list, risky) in [("SAFE", false), ("RISKY", true)] {
        let mut forms = String::new();
        for number in 0..if risky { count / 2 } else { count } {
            let fields =
                [("u", "u32"), ("i", "i32"), ("b", "u8"), ("w", "i64"), ("x", "f32"), ("y", "f32")];
            let variables = fields
                .map(|(field, ty)| Variable { place: format!("s.{field}"), ty, mutable: true })
                .into();
            let random = fastrand::Rng::with_seed(seed << 32 | number << 1 | u64::from(risky));
            let mut writer = Writer { random, variables, loops: Vec::new(), names: 0, risky };
            let (name, body) = (
                format!("{}_{number}", list.to_lowercase()),
                writer.binding() + &[3, 2, 1].map(|depth| writer.statement(depth)).join("\n"),
            );
            let parameters = "s: &mut State, table: Res<Table>, mut notes: EventWriter<Note>, mut sum: Reduce<Sum>";
            writeln!(text, "both! {{ fn {name}({parameters}) {{\n{body}\n}} }}")?;
            write!(
                forms,
                "|| [crate::target::marked!({name}::marked), {name}::plain.into_systems()],"
            )?;
        }
        writeln!(text, "pub const {list}: &[fn() -> [Systems; 2]] = &[{forms}];")?;
    }
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("programs.rs"), text)?)
}
