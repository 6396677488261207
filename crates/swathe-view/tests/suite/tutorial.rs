//! The tutorial shows the example `arena`, which has tests of its own.

#[test]
fn the_code_of_the_tutorial_is_the_whole_example() {
    let page = include_str!("../../../../docs/tutorial.md");
    let blocks = page.split("```rust").skip(1).map(|rest| rest.split("```").next().unwrap());
    let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
    assert_eq!(
        blocks.flat_map(words).collect::<Vec<_>>(),
        words(include_str!("../../examples/arena.rs"))
    );
}
