//! Draws skinned meshes.

use swathe::prelude::*;
use swathe_sim::animation::{Clip, Joint, Keys, Node, Player, Rig, Rigs, Track};
use swathe_sim::transform::Transform;
use swathe_view::{Assets, Color, Influence, Material, Mesh, Shape};

use crate::pictures::{GREEN, RED, dark_room, look};
use crate::support::has_adapter;

#[test]
fn each_instance_has_its_own_pose_or_its_parents_or_is_at_rest() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    // The top edge of a square goes up by as much as 1.
    let nodes =
        [0.0, 0.5].map(|y| Node::new("", None, Transform::from_translation(Vec3::Y * y))).to_vec();
    let joints = [0, 1]
        .map(|node| Joint { node, inverse_bind: nodes[node as usize].rest.affine().inverse() });
    let rise =
        Track::linear(1, vec![0.0, 1.0], Keys::Translation(vec![Vec3::Y * 0.5, Vec3::Y * 1.5]));
    let rig = Rig::bake(nodes, joints.to_vec(), &[Clip::new("", vec![rise])]).unwrap();
    let assets = world.resource_mut::<Assets>().unwrap();
    let square = assets.mesh(Shape::Square.model().mesh).unwrap().clone();
    let influences: Vec<_> = square
        .vertices()
        .iter()
        .map(|vertex| Influence::rigid((vertex.position[1] > 0.0).into()))
        .collect();
    let [first, second] = [RED, GREEN].map(|tint| {
        let mesh = Mesh::skinned(
            square.vertices().to_vec(),
            square.triangles().to_vec(),
            &influences,
            &rig,
        );
        assets.add_mesh(mesh.unwrap()).with_material(Material::UNLIT).with_tint(tint)
    });
    let mut rigs = Rigs::default();
    let rig = rigs.add(rig);
    world.insert_resource(rigs);
    let at = |time| {
        let mut player = Player::new(rig);
        player.play(0).time = time;
        player
    };
    world.spawn((Transform::from_translation(Vec3::X * -1.8), first, at(0.4)));
    world.spawn((Transform::from_translation(Vec3::X * -0.6), first, at(0.9)));
    world.spawn((Transform::from_translation(Vec3::X * 0.6), second));
    let parent = world.spawn((Transform::from_translation(Vec3::X * 1.8), at(0.9)));
    world.spawn((second, ChildOf(parent)));
    world.spawn((Transform::from_translation(Vec3::Y * -1.5), Shape::Cube.model()));

    let (columns, black) = ([-1.8, -0.6, 0.6, 1.8], Color::BLACK);
    for (y, expected) in [
        (0.3, [RED, RED, GREEN, GREEN]),
        (0.75, [RED, RED, black, GREEN]),
        (1.2, [black, RED, black, GREEN]),
        (1.55, [black; 4]),
    ] {
        assert_eq!(look(&mut world, columns.map(|x| [x, y, 0.0])).1, expected, "at {y}");
    }
}
