//! Programs that must not compile, each with words that its error has to hold. Whole messages
//! change between compilers, so they are not compared.

use std::fs;
use std::path::Path;
use std::process::Command;

const CASES: &[(&str, &str)] = &[
    (
        "move a `mut` variable into a closure",
        "macro_rules! pair { ($a:ident: $b:expr) => { $a + $b } }
         #[swathe::lanes] fn f() -> u32 { let mut n = 1; let g = move || swathe::each_lane(|| pair!(n: 10)); n = 2; g() + n }",
    ),
    (
        "move a `mut` variable into a closure",
        "#[swathe::lanes] fn f() -> usize { let mut n = 1; let g = move || swathe::each_lane(|| format!(\"{n}\").len()); n = 20; g() + n }",
    ),
    (
        "move a `mut` variable into a closure",
        "#[swathe::lanes] fn f() -> u32 { let mut n = 1; let g = move || r#n; n = 2; g() + n }",
    ),
    (
        "it has a destructor",
        "#[derive(Component)] #[component(split)] struct S(f32);
         impl Drop for S { fn drop(&mut self) {} }",
    ),
    (
        "fields are not aligned",
        "#[derive(Component)] #[component(split)] #[repr(C, packed(2))] struct S(u8, f32);",
    ),
    (
        "a union's fields overlap",
        "#[derive(Component)] #[component(split)] union S { a: u32, b: f32 }",
    ),
    ("which is not `Copy`", "#[derive(Component)] #[component(split)] enum S { A, B(String) }"),
    (
        "which is not `Copy`",
        "#[derive(Component)] #[component(split)] struct S(std::sync::atomic::AtomicU32);",
    ),
    ("is not a query filter", "world.query::<Or<(&mut A, &mut A)>>();"),
    (
        "cannot be sent between threads",
        "let rc = std::rc::Rc::new(0); world.defer(|_, commands| commands.queue(move |_| Ok(drop(rc))));",
    ),
    ("cannot be `u32`", "#[derive(Component)] #[component(relationship)] struct S(u32);"),
    ("has one storage", "#[derive(Component)] #[component(split, sparse)] struct S(u32);"),
    (
        "lifetime may not live long enough",
        "fn o(on: On<A>, mut kept: Scratch<Option<On<'static, A>>>) { *kept = Some(on); }",
    ),
    ("cannot be run as a system", "fn o(_: On<'static, A>) {} world.observe(o);"),
    ("expected `split`,", "#[derive(Component)] #[component(spilt)] struct S(f32);"),
    ("cannot be sent between threads", "#[derive(Component)] struct S(std::rc::Rc<u8>);"),
    (
        "is not a resource",
        "#[derive(Resource)] struct S(std::rc::Rc<u8>); world.insert_resource(S(Default::default()));",
    ),
    (
        "is unaligned",
        "macro_rules! make { ($r:meta) => { #[derive(Component)] #[component(split)]
         #[repr(C, $r)] struct S(u8, u64); } } make!(packed(1));",
    ),
    ("each member of a tuple", "struct S; world.spawn((A(0), S));"),
    ("`f32` is not a component or a bundle", "#[derive(Bundle)] struct S(A, f32);"),
    ("a kernel cannot take `f32`", "#[kernel] fn k(_: &A, _: f32) {}"),
    ("a kernel returns nothing", "#[kernel] fn k(a: &A) -> u32 { a.0 }"),
    ("not general enough", "#[kernel] fn k(_: &'static mut A) {} world.run(k);"),
    ("is not a query that only reads", "world.query_ref::<&mut A>();"),
    ("escapes", "let mut kept = None; world.query::<&A>().for_each(|a| kept = Some(a));"),
    ("cannot borrow `world`", "for _ in world.query::<&A>() { world.spawn(A(0)); }"),
    (
        "cannot borrow `q`",
        "let mut q = world.query::<&mut A>(); let both = (q.get_mut(Entity::NULL), q.iter());",
    ),
];

#[test]
fn each_is_refused_with_its_reason() {
    let (here, root) =
        (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("refused"));
    fs::create_dir_all(root.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'refused'\nedition = '2024'\n[workspace]\n\
         [dependencies]\nswathe = {{ path = {here:?}, default-features = false }}"
    );
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::copy(Path::new(here).join("../../Cargo.lock"), root.join("Cargo.lock")).unwrap();

    let check = |body: &str| {
        let program = format!(
            "#![allow(warnings)] use swathe::prelude::*; #[derive(Component)] struct A(u32);\n\
             fn main() {{ let mut world = World::new();\n{body}\n}}"
        );
        fs::write(root.join("src/main.rs"), program).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--offline", "--quiet", "--target-dir", "target"]).current_dir(&root);
        let output = cargo.output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
    };
    assert_eq!(check("world.spawn(A(0));"), (true, String::new()));
    for (expected, body) in CASES {
        let (compiled, errors) = check(body);
        assert!(!compiled && errors.contains(expected), "{body}\nshould say: {expected}\n{errors}");
    }
}
