//! Renders, and looks at the pixels.

use swathe::prelude::*;
use swathe_sim::transform::{self, Transform};
use swathe_view::{
    Assets, Blend, Camera, Color, Gif, Lines, Material, Mesh, Model, Picture, Scenery, Shape,
    Vertex, Viewer, Wrap, pick,
};

use crate::support::has_adapter;

pub const RED: Color = Color::hex(0xff0000);
pub const GREEN: Color = Color::hex(0x00ff00);
const SIZE: Vec2 = Vec2::new(150.0, 100.0);

/// Nothing but black, seen from positive Z.
pub fn dark_room() -> World {
    let (mut world, mut scenery) = (World::new(), Scenery::default());
    (scenery.ground, scenery.haze, scenery.sky, scenery.horizon) =
        (None, 0.0, Color::BLACK, Color::BLACK);
    world.insert_resource(scenery);
    world.insert_resource(Camera::looking(Vec3::Z * 5.0, Vec3::ZERO));
    world.insert_resource(Assets::default());
    world
}

fn flat(shape: Shape, color: Color) -> Model {
    shape.model().with_material(Material::UNLIT).with_tint(color)
}

/// Draws the world, and returns the picture and what it shows at each of some points.
pub fn look<const N: usize>(world: &mut World, points: [[f32; 3]; N]) -> (Picture, [Color; N]) {
    world.run(transform::systems()).unwrap();
    let picture = Viewer::new().size(150, 100).picture(world).unwrap();
    let places = points
        .map(|point| world.resource::<Camera>().unwrap().project(point.into(), SIZE).unwrap());
    let colors = places.map(|place| picture.pixel(place.x as u32, place.y as u32));
    (picture, colors)
}

fn pixels(picture: &Picture) -> impl Iterator<Item = Color> {
    (0..100).flat_map(move |y| (0..150).map(move |x| picture.pixel(x, y)))
}

#[test]
fn the_nearer_thing_hides_the_farther_in_its_exact_colour_and_edges_are_smooth() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    let teal = Color::hex(0x2a9d8f);
    world.spawn((Transform::from_translation(Vec3::Z), flat(Shape::Cube, teal)));
    world.spawn((
        Transform { scale: Vec3::splat(3.0), ..Transform::from_translation(Vec3::Z * -2.0) },
        flat(Shape::Sphere, RED),
    ));
    world.spawn((Transform::from_translation(Vec3::new(2.0, 1.0, 0.0)), flat(Shape::Cone, GREEN)));
    let (picture, colors) = look(
        &mut world,
        [[0.0; 3], [0.9, 0.0, 0.0], [2.0, 0.8, 0.0], [2.0, -0.8, 0.0], [-2.0, 0.8, 0.0]],
    );
    assert_eq!(colors, [teal, RED, GREEN, Color::BLACK, Color::BLACK]);
    assert!(
        pixels(&picture)
            .filter(|color| color.0 & 0xffffff == 0xff && (1..255).contains(&(color.0 >> 24)))
            .count()
            > 60
    );
}

#[test]
fn every_shape_at_every_detail_is_bright_towards_the_sun_even_when_mirrored() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    for shape in
        [Shape::Cube, Shape::Sphere, Shape::Cylinder, Shape::Cone, Shape::Square, Shape::Dart]
    {
        let mut last = usize::MAX;
        for level in 0..=shape.model().coarser {
            let mesh =
                world.resource::<Assets>().unwrap().mesh(shape.model().mesh + level).unwrap();
            assert!(
                mesh.radius() <= shape.model().radius
                    && std::mem::replace(&mut last, mesh.triangles().len()) > last
            );
            world.clear();
            for x in [-1.0, 1.0] {
                let place = Transform {
                    scale: Vec3::new(x, 1.0, 1.0) * 1.8,
                    rotation: Rot3::from_axis_angle(Vec3::X, 0.8),
                    ..Transform::from_translation(Vec3::X * x)
                };
                world.spawn((place, Model::new(shape.model().mesh + level, 0, 1.0)));
            }
            let [lit, unlit] = [1.0, -1.0].map(|z| {
                world.resource_mut::<Scenery>().unwrap().sun = Vec3::Z * z;
                look(&mut world, [[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]])
                    .1
                    .map(|color| color.to_array()[0])
            });
            assert!(
                (0..2).all(|side| unlit[side] > 0.2 && lit[side] > unlit[side] + 0.1),
                "{shape:?} {level}: {lit:?} {unlit:?}"
            );
        }
    }
}

#[test]
fn a_ball_shades_the_ground_and_a_box_even_from_outside_the_view() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    world.insert_resource(Camera::top_down(Vec3::ZERO, 10.0));
    let scenery = world.resource_mut::<Scenery>().unwrap();
    (scenery.sun, scenery.ground, scenery.ground_color) =
        (Vec3::new(1.0, 1.0, 0.0), Some(0.0), Color::WHITE);
    let balls = [[2.5, 2.0, 0.5], [-1.5, 3.0, 2.5], [8.5, 2.0, -2.5]];
    world.spawn_batch(
        balls.map(|at| (Transform::from_translation(at.into()), Shape::Sphere.model())),
    );
    world.spawn((Transform::from_translation(Vec3::new(-3.5, 0.5, 2.5)), Shape::Cube.model()));
    let points =
        [[0.5, 0.0, 0.5], [-3.5, 1.0, 2.5], [6.5, 0.0, -2.5], [0.5, 0.0, -3.5], [2.6, 2.4, 0.5]];
    let [with, without] = [true, false].map(|shadows| {
        world.resource_mut::<Scenery>().unwrap().shadows = shadows;
        look(&mut world, points).1.map(|color| color.to_array()[0])
    });
    let darker = [0, 1, 2, 3, 4].map(|at| with[at] < without[at] - 0.02);
    assert_eq!(darker, [true, true, true, false, false], "{with:?}, {without:?}");
}

#[test]
fn a_texture_is_the_right_way_up_and_a_material_can_change_cover_partly_or_glow() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    let corner =
        Picture::from_fn([16, 16], |x, y| if x < 8 && y < 8 { RED } else { GREEN }).unwrap();
    let mut textured = Material::textured(corner);
    textured.lit = false;
    let material = world.resource_mut::<Assets>().unwrap().add_material(textured);
    world.spawn((
        Transform { scale: Vec3::splat(2.0), ..Transform::default() },
        Shape::Square.model().with_material(material),
    ));
    assert_eq!(
        look(&mut world, [[-0.5, 0.5, 0.0], [0.5, 0.5, 0.0], [-0.5, -0.5, 0.0]]).1,
        [RED, GREEN, GREEN]
    );

    let mut viewer = Viewer::new().size(150, 100);
    viewer.picture(&mut world).unwrap();
    let changed = world.resource_mut::<Assets>().unwrap().material_mut(material).unwrap();
    (changed.texture, changed.color, changed.blend) = (None, Color(0xff000080), Blend::Coverage);
    let edge_on = Transform {
        rotation: Rot3::from_axis_angle(Vec3::Y, std::f32::consts::FRAC_PI_2),
        ..Transform::from_translation(Vec3::Z)
    };
    world.spawn((edge_on, Shape::Square.model().with_material(Material::GLOW).with_tint(GREEN)));
    world.run(transform::systems()).unwrap();
    let [red, green, ..] = viewer.picture(&mut world).unwrap().pixel(75, 50).to_array();
    assert!((0.2..0.8).contains(&red) && green > 0.9, "{red} {green}");
}

#[test]
fn a_map_has_no_perspective_and_its_ground_hides_what_is_under_it_but_not_a_line_on_it() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    world.insert_resource(Camera::top_down(Vec3::ZERO, 10.0));
    let scenery = world.resource_mut::<Scenery>().unwrap();
    (scenery.ground, scenery.ground_color) = (Some(0.0), Color::hex(0x000080));
    for (at, color) in
        [([-3.0, 1.0, 2.0], RED), ([3.0, 60.0, 2.0], GREEN), ([0.5, -2.0, 2.5], Color::WHITE)]
    {
        world.spawn((Transform::from_translation(at.into()), flat(Shape::Cube, color)));
    }
    let mut lines = Lines::default();
    lines.line(Vec3::new(-5.0, 0.0, -2.55), Vec3::new(5.0, 0.0, -2.55), Color::WHITE);
    world.insert_resource(lines);
    let (picture, colors) = look(&mut world, [[0.5, 0.0, 2.5], [0.5, 0.0, -2.55]]);
    assert_eq!((picture.pixel(45, 70), colors), (RED, [Color::hex(0x000080), Color::WHITE]));
    assert_eq!(
        [RED, GREEN].map(|wanted| pixels(&picture).filter(|&color| color == wanted).count()),
        [100; 2]
    );
    assert_ne!(look(&mut world, [[0.5, 0.0, -2.55]]).1, [Color::WHITE]);
}

#[test]
fn a_line_that_passes_behind_the_camera_is_drawn_on_its_own_side() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    let mut lines = Lines::default();
    lines.line(Vec3::X, Vec3::new(1.0, 0.0, 50.0), RED);
    world.insert_resource(lines);
    let [right, left] = look(&mut world, [[1.0, 0.0, 3.0], [-1.0, 0.0, 3.0]]).1;
    assert!(right.to_array()[0] > 0.4 && left == Color::BLACK);
}

#[test]
fn a_pick_gives_the_entity_whose_colour_the_pixel_has() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    let (mut random, mut owners) = (Random::new(3), std::collections::HashMap::new());
    for number in 0..60 {
        let (shape, color) = (
            [Shape::Cube, Shape::Sphere, Shape::Cone][number % 3],
            Color::hex(random.below(1 << 24)),
        );
        let rotation = Rot3::from_axis_angle(random.unit_vec3(), 1.0);
        let place = Transform {
            rotation,
            scale: Vec3::new(1.0, 0.5, -0.7),
            translation: random.unit_vec3() * 2.0,
        };
        owners.insert(color, world.spawn((place, flat(shape, color))));
    }
    for camera in
        [Camera::looking(Vec3::new(4.0, 3.0, -5.0), Vec3::ZERO), Camera::top_down(Vec3::ZERO, 6.0)]
    {
        world.insert_resource(camera);
        let (picture, mut count) = (look(&mut world, []).0, 0);
        for (x, y) in (1..150).step_by(4).flat_map(|x| (1..99).step_by(4).map(move |y| (x, y))) {
            let color = picture.pixel(x, y);
            if let Some(&owner) = owners
                .get(&color)
                .filter(|_| [y - 1, y + 1].iter().all(|&y| picture.pixel(x, y) == color))
            {
                assert_eq!(pick(&world, Vec2::new(x as f32, y as f32) + 0.5), Some(owner));
                count += 1;
            }
        }
        assert!(count > 80 && pick(&world, Vec2::ONE).is_none(), "{count}");
    }
}

#[test]
fn a_world_with_no_camera_is_seen_whole_and_keeps_its_hash() {
    #[derive(Component)]
    struct Star(Vec3, u32);

    let Some(mut world) = has_adapter().then(World::new) else { return };
    world.spawn_batch([
        Star(Vec3::new(1000.0, -50.0, 0.0), 0xff0000),
        Star(Vec3::new(1006.0, -46.0, 3.0), 0x00ff00),
    ]);
    let (hash, viewer) = (world.hash(), Viewer::new().size(150, 100));
    let mut viewer = viewer.show::<&Star>(|star, canvas| {
        canvas.draw(flat(Shape::Sphere, Color::hex(star.1)), Affine::from_translation(star.0))
    });
    let picture = viewer.picture(&mut world).unwrap();
    assert!(
        (0..2).all(|channel| pixels(&picture).any(|color| color.to_array()[channel] > 0.9))
            && world.hash() == hash
    );
}

#[test]
fn a_png_reads_back_and_a_gif_keeps_its_time() {
    let (folder, picture) = (
        tempfile::tempdir().unwrap(),
        Picture::from_fn([5, 3], |x, y| Color::hex(x * 4000 + y)).unwrap(),
    );
    picture.save_file(folder.path().join("a.png")).unwrap();
    assert_eq!(Picture::open(folder.path().join("a.png")).unwrap(), picture);

    let mut animation = Gif::default();
    (0..30).for_each(|_| animation.push(&picture, 1.0 / 30.0).unwrap());
    assert!(animation.push(&Picture::from_fn([1, 1], |_, _| RED).unwrap(), 0.1).is_err());
    animation.save_file(folder.path().join("a.gif")).unwrap();
    let frames =
        gif::Decoder::new(std::fs::File::open(folder.path().join("a.gif")).unwrap()).unwrap();
    assert_eq!(frames.into_iter().map(|frame| frame.unwrap().delay).sum::<u16>(), 100);
}

#[test]
fn what_cannot_be_drawn_is_refused_with_its_cause() {
    let mesh = |at, triangles| {
        Mesh::new(vec![Vertex::new(at, Vec3::Y, Vec2::ZERO)], triangles).unwrap_err()
    };
    for (error, expected) in [
        (mesh(Vec3::ZERO, vec![]), "no triangles"),
        (mesh(Vec3::ZERO, vec![[0, 0, 1]]), "names vertex 1"),
        (mesh(Vec3::NAN, vec![[0; 3]]), "no finite position"),
        (Picture::from_bytes(b"GIF89a").unwrap_err(), "not a PNG or a JPEG"),
        (Picture::open("missing.png").unwrap_err(), "missing.png: cannot read it"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
    let error = Viewer::new().size(0, 9000).picture(&mut World::new()).unwrap_err();
    assert!(error.to_string().contains("from 1 to 8192"), "{error}");
}

/// A square, two across, whose texture goes from 0 to `reach`.
fn poster(world: &mut World, material: Material, reach: f32) {
    let corner = |[x, y]: [f32; 2]| {
        Vertex::new(
            Vec3::new(x, -y, 0.0) * 2.0 - Vec3::new(1.0, -1.0, 0.0),
            Vec3::Z,
            Vec2::new(x, y) * reach,
        )
    };
    let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner);
    let assets = world.resource_mut::<Assets>().unwrap();
    let model = assets.add_mesh(Mesh::new(corners.into(), vec![[0, 2, 1], [1, 2, 3]]).unwrap());
    let model = model.with_material(assets.add_material(material));
    world.spawn((Transform::default(), model));
}

fn unlit(picture: Picture, blend: Blend) -> Material {
    let mut material = Material::textured(picture);
    (material.lit, material.blend) = (false, blend);
    material
}

#[test]
fn a_far_texture_is_averaged_as_light_and_what_is_clear_in_it_darkens_nothing() {
    if !has_adapter() {
        return;
    }
    let checks = |other| {
        Picture::from_fn([256; 2], move |x, y| [Color::WHITE, other][(x + y) as usize % 2]).unwrap()
    };
    let mut leaves = unlit(checks(Color(0)), Blend::Coverage);
    leaves.cutoff = Some(0.4);
    let mut bare = leaves.clone();
    bare.cutoff = Some(0.6);
    for (material, grey) in
        [(unlit(checks(Color::BLACK), Blend::Opaque), 188), (leaves, 255), (bare, 0)]
    {
        let mut world = dark_room();
        poster(&mut world, material, 1.0);
        let [seen] = look(&mut world, [[0.0; 3]]).1;
        assert!((seen.0 >> 24).abs_diff(grey) <= 2, "{seen} for {grey}");
    }
}

#[test]
fn a_texture_repeats_mirrors_or_ends() {
    if !has_adapter() {
        return;
    }
    for (wrap, beyond) in
        [(Wrap::Repeat, [RED, GREEN]), (Wrap::Mirror, [GREEN, RED]), (Wrap::Clamp, [GREEN; 2])]
    {
        let halves = Picture::from_fn([16; 2], |x, _| if x < 8 { RED } else { GREEN }).unwrap();
        let (mut world, mut material) = (dark_room(), unlit(halves, Blend::Opaque));
        material.wrap[0] = wrap;
        poster(&mut world, material, 2.0);
        assert_eq!(look(&mut world, [[0.25, 0.0, 0.0], [0.75, 0.0, 0.0]]).1, beyond, "{wrap:?}");
    }
}
