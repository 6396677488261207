//! Saves and scenes open, whatever has become of rapier's bytes.

use swathe::files::Scene;

use crate::support::*;

/// It has every component, every shape and every kind of joint. `fixtures/0.1.0.save` is this after 90 ticks.
const YARD: &str = include_str!("../fixtures/yard.toml");

fn yard() -> Sim {
    let mut sim = Sim::new();
    let scene = Scene::parse(YARD, &sim).unwrap();
    sim.spawn_scene(&scene).unwrap();
    sim.ticks(90);
    sim
}

fn places(sim: &Sim) -> Vec<Vec3> {
    sim.query_ref::<(Entity, &RigidBody)>().iter().map(|body| sim.place(body.0)).collect()
}

/// Within what the loss of warm starts explains.
#[track_caller]
fn assert_goes_on_like(mut found: Sim, mut expected: Sim) {
    assert_eq!(found.rapier().touching(), expected.rapier().touching());
    for _ in 0..30 {
        found.ticks(1);
        expected.ticks(1);
        assert_eq!(found.events::<CollisionStarted>(), expected.events::<CollisionStarted>());
        assert_eq!(found.events::<CollisionEnded>(), expected.events::<CollisionEnded>());
    }
    let (found, expected) = (places(&found), places(&expected));
    assert_eq!(found.len(), expected.len());
    found
        .into_iter()
        .zip(expected)
        .for_each(|(found, expected)| assert_near(found, expected.into(), 0.02));
}

fn spoilt(field: &str, value: impl Into<Value>) -> Sim {
    let (mut old, mut new) = (yard(), Sim::new());
    old.set_resource_field("RapierContext", field, value.into()).unwrap();
    new.load(&old.save().unwrap()).unwrap();
    assert!(!new.rapier().is_built() && new.hash().unwrap() == old.hash().unwrap());
    new
}

#[test]
fn a_save_from_another_version_of_rapier_goes_on_from_its_components() {
    assert_goes_on_like(spoilt("rapier.format", "rapier3d 0.35.0, layout 1"), yard());
}

#[test]
fn a_save_whose_bytes_are_damaged_goes_on_from_its_components() {
    assert_goes_on_like(spoilt("rapier.words.40", u64::MAX - 1), yard());
}

#[test]
fn a_rebuild_lets_rays_hit_at_once_and_moves_nothing() {
    let mut sim = spoilt("rapier.format", "");
    assert_eq!(sim.probe(0.0, 0.0), None);
    sim.run(rebuild()).unwrap();
    assert!(sim.rapier().is_built() && sim.probe(0.0, 0.0) == yard().probe(0.0, 0.0));
    assert_eq!(places(&sim), places(&yard()));
    assert_goes_on_like(sim, yard());
}

#[test]
fn the_bytes_are_tagged_with_the_version_of_rapier_that_is_pinned() {
    let tag = yard().get_resource_field("RapierContext", "rapier.format").unwrap();
    let pinned =
        include_str!("../../Cargo.toml").split("rapier3d = { version = \"=").nth(1).unwrap();
    let version = pinned.split('"').next().unwrap();
    assert!(format!("{tag:?}").contains(&format!("rapier3d {version},")), "{tag:?}");
}

#[test]
fn the_save_of_the_first_release_opens_whole() {
    let mut sim = Sim::new();
    sim.load(include_bytes!("../fixtures/0.1.0.save")).unwrap();
    assert_goes_on_like(sim, yard());
}

#[test]
fn a_save_can_be_spawned_as_a_scene_among_other_entities() {
    let path = format!("{}/{}.scene", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let (mut old, mut new) = (yard(), Sim::new());
    old.save_file(&path).unwrap();
    new.spawn_batch((0..3).map(|n| (cube(), at(n as f32, -50.0, 0.0))));
    let scene = Scene::open(&path, &new).unwrap();
    std::fs::remove_file(path).unwrap();
    new.spawn_scene(&scene).unwrap();
    old.ticks(30);
    new.ticks(30);
    assert_eq!(new.rapier().touching().len(), old.rapier().touching().len());
    for place in places(&old) {
        assert!(places(&new).iter().any(|other| other.distance(place) < 0.02), "{place}");
    }
}

#[test]
fn scenes_can_name_the_colliders_of_both_solvers() {
    let mut sim = Sim::new();
    let text = "[[entities]]\nCollider = {}\nVelocity = [0, 0, 0]\nRapierCollider.Ball.radius = 1";
    let scene = Scene::parse(text, &sim).unwrap();
    sim.spawn_scene(&scene).unwrap();
    assert_eq!(sim.query::<(&Collider, &swathe_sim::collision::Collider)>().len(), 1);
}
