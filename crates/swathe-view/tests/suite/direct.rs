//! Drawing straight from components on the GPU.

use swathe::prelude::*;
use swathe_gpu::Compute;
use swathe_sim::visibility::Hidden;
use swathe_view::{Camera, Color, Gpu, Material, Shape, Viewer};

use crate::pictures::dark_room;
use crate::support::has_adapter;

#[derive(Component)]
struct Dot {
    at: Vec3,
    color: Color,
}

#[test]
fn the_picture_is_that_of_the_cpu_and_nothing_comes_back_for_it() {
    let Some(mut world) = has_adapter().then(dark_room) else { return };
    let (gpu, mut random) = (Gpu::new().unwrap(), Random::new(1));
    world.insert_resource(gpu.clone());
    // Some are out of view, and some are cut by its edges. None covers another, since the order of drawing is not fixed.
    world.spawn_batch((0..600).map(|n| Dot {
        at: Vec3::new((n % 30 - 15) as f32, (n / 30 - 10) as f32, 0.0) * 0.7,
        color: Color::hex(random.u32()),
    }));
    world.spawn((Dot { at: Vec3::Z * 3.0, color: Color::WHITE }, Hidden));
    world.run(Compute::new("shift").write::<Dot>("spot").body("spot.at.x += 1.0;")).unwrap();

    let model = Shape::Square.model().with_material(Material::UNLIT);
    let look = Compute::new("dots")
        .read::<Dot>("spot")
        .body("draw(scaled(0.5), spot.at, tint_of(spot.color));");
    let mut direct = Viewer::new().size(150, 100).show_on_gpu(model, look);
    let mut plain = Viewer::new().size(150, 100).show::<&Dot>(move |dot, canvas| {
        canvas.draw(
            model.with_tint(dot.color),
            Affine::from_scale_rotation_translation(Vec3::splat(0.5), Rot3::IDENTITY, dot.at),
        );
    });
    let picture = direct.picture(&mut world).unwrap();
    assert_eq!(gpu.bytes_moved()[1], 0);
    assert!(picture.rgba() == plain.picture(&mut world).unwrap().rgba());
    assert!(picture.rgba().chunks(4).filter(|pixel| pixel[..3] != [0; 3]).count() > 3000);

    let cameras = [direct, plain].map(|mut viewer| {
        world.remove_resource::<Camera>().unwrap();
        viewer.picture(&mut world).map(|_| *world.resource::<Camera>().unwrap()).unwrap()
    });
    assert_eq!(cameras[0], cameras[1]);
}
