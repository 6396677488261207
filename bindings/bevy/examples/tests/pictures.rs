//! Draws each scene twice, from Swathe's entities and from Bevy's own, and compares the pictures. It needs a graphics adapter, which can be a software one.
//!
//! With `SWATHE_PICTURES` set to a folder, it saves them there.

#[path = "../headless.rs"]
mod headless;

use std::sync::mpsc;
use std::time::Duration;

use bevy::camera::RenderTarget;
use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::ecs::system::RunSystemOnce;
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy_swathe::prelude::*;
use horde_game::art;
use swathe::math::Random;
use swathe_sim::spatial::{self, Position, Velocity};
use swathe_sim::visibility::{self, Model};

const SIDE: u32 = 400;

struct Stage {
    app: App,
    camera: Entity,
    target: Handle<Image>,
}

impl Stage {
    fn new(plugin: SwathePlugin, camera: impl Bundle) -> Self {
        let mut app = App::new();
        app.add_plugins((headless::plugins(), plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        let target = app.world_mut().add_asset(Image::new_target_texture(
            SIDE,
            SIDE,
            TextureFormat::Rgba8UnormSrgb,
            None,
        ));
        app.finish();
        app.cleanup();
        let camera = app.world_mut().spawn((camera, RenderTarget::from(target.clone()))).id();
        app.update();
        Self { app, camera, target }
    }

    fn pass(&mut self, milliseconds: u64) {
        self.app
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
                milliseconds,
            )))
            .update();
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    }

    fn picture(&mut self, name: &str) -> Vec<u8> {
        let (sender, receiver) = mpsc::channel();
        (0..5).for_each(|_| self.app.update());
        let send = move |shot: On<ScreenshotCaptured>| sender.send(shot.image.clone()).unwrap();
        self.app.world_mut().spawn(Screenshot::image(self.target.clone())).observe(send);
        let shot = (0..500).find_map(|_| {
            self.app.update();
            receiver.try_recv().ok()
        });
        let picture = shot.expect("no picture came").try_into_dynamic().unwrap().to_rgb8();
        if let Ok(folder) = std::env::var("SWATHE_PICTURES") {
            picture.save(format!("{folder}/{name}.png")).unwrap();
        }
        picture.into_raw()
    }

    fn pick(&mut self, point: Vec3) -> Option<swathe::Entity> {
        let camera = self.camera;
        let pick = move |picker: Picker, cameras: Query<(&Camera, &GlobalTransform)>| {
            let (lens, transform) = cameras.get(camera).unwrap();
            picker.at(camera, lens.world_to_viewport(transform, point).unwrap())
        };
        self.app.world_mut().run_system_once(pick).unwrap()
    }
}

/// The share of the pixels that plainly differ.
fn difference(a: &[u8], b: &[u8]) -> f32 {
    let pixels = a.chunks(3).zip(b.chunks(3));
    pixels.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 8)).count() as f32
        / (SIDE * SIDE) as f32
}

#[track_caller]
fn assert_alike(ours: &[u8], bevys: &[u8], without: &[u8]) {
    let (apart, drawn) = (difference(ours, bevys), difference(bevys, without));
    assert!(
        apart < 0.002 && drawn > 0.1,
        "{apart} of the pixels differ, and {drawn} show something"
    );
}

/// It ticks ten times a second, and moves things by their velocities.
fn simulation(mut world: swathe::World) -> Simulation {
    world.insert_resource(swathe::Time::fixed(10));
    let schedule =
        swathe::Schedule::new().add((swathe_sim::motion::integrate, spatial::transform::systems()));
    Simulation::new(world, schedule).unwrap().with_history(10, 2)
}

fn colour(tint: visibility::Color) -> Color {
    let [red, green, blue, alpha] = tint.0.to_be_bytes();
    Color::srgba_u8(red, green, blue, alpha)
}

#[test]
fn sprites_look_as_bevys_own_and_sort_among_them() {
    for (name, tonemapping) in [("sprites", Tonemapping::None), ("toned", Tonemapping::Reinhard)] {
        let mut stage = Stage::new(SwathePlugin::in_2d(), (Camera2d, tonemapping));
        let ((image, layout), mut random, world) =
            (art::atlas(), Random::new(1), stage.app.world_mut());
        let (image, atlas) = (world.add_asset(image), world.add_asset(layout.clone()));
        let mut sheets =
            [0, 1, 2].map(|number| (number, SpriteSheet::new(image.clone(), layout.clone())));
        sheets[2].1.render_layers = RenderLayers::layer(1);
        world.insert_resource(SpriteSheets(sheets.into()));
        let all: Vec<_> = (0..150)
            .map(|_| {
                let sprite = AtlasSprite {
                    layer: random.between(-50.0, 50.0),
                    scale: Vec2::new(random.between(2.0, 5.0), random.between(2.0, 5.0)),
                    angle: random.between(-1.0, 1.0),
                    tint: visibility::Color(random.u32() | 0x808080c0),
                    flip_x: random.chance(0.5),
                    flip_y: random.chance(0.2),
                    ..AtlasSprite::new(random.below(10) / 8, random.below(27))
                };
                (
                    sprite,
                    random.unit_vec2() * random.between(0.0, 180.0),
                    random.unit_vec2() * 100.0,
                )
            })
            .collect();
        let native = |&(sprite, at, velocity): &(AtlasSprite, Vec2, Vec2), seconds: f32| {
            let AtlasSprite { flip_x, flip_y, .. } = sprite;
            let frame = Sprite::from_atlas_image(
                image.clone(),
                TextureAtlas { layout: atlas.clone(), index: sprite.frame as usize },
            );
            let place = Transform::from_translation((at + velocity * seconds).extend(sprite.layer));
            let place = place
                .with_rotation(Quat::from_rotation_z(sprite.angle))
                .with_scale(sprite.scale.extend(1.0));
            (Sprite { flip_x, flip_y, color: colour(sprite.tint), ..frame }, place)
        };
        let (ours, always_bevys) = all.split_at(120);
        world
            .spawn_batch(always_bevys.iter().map(|sprite| native(sprite, 0.0)).collect::<Vec<_>>());
        world.spawn((Text2d::new("Among them"), TextFont::from_font_size(50.0)));
        let without = stage.picture(&format!("{name}-without"));

        let mut world = swathe::World::new();
        world.spawn_batch(ours.iter().map(|&(sprite, at, velocity)| {
            (sprite, Position::from_2d(at), Velocity::from_2d(velocity))
        }));
        world.spawn((
            AtlasSprite { scale: Vec2::splat(20.0), layer: 99.0, ..AtlasSprite::new(2, 0) },
            Position::default(),
        ));
        let corner = Vec2::splat(170.0);
        let gem = world.spawn((
            AtlasSprite { layer: 99.0, ..AtlasSprite::new(0, art::GEM) },
            Position::from_2d(corner),
        ));
        stage.app.insert_resource(simulation(world));
        stage.pass(200);
        stage.pass(150);
        let between = stage.picture(&format!("{name}-swathe"));
        assert_eq!(
            [corner, corner + 7.0].map(|point| stage.pick(point.extend(0.0)) == Some(gem)),
            [true, false]
        );
        stage.app.world_mut().resource_mut::<Simulation>().rewind(2).unwrap();
        let rewound = stage.picture(&format!("{name}-rewound"));

        stage.app.world_mut().remove_resource::<Simulation>();
        for (picture, seconds) in [(between, 0.25), (rewound, 0.1)] {
            let twins: Vec<_> = ours
                .iter()
                .map(|sprite| stage.app.world_mut().spawn(native(sprite, seconds)).id())
                .collect();
            assert_alike(&picture, &stage.picture(&format!("{name}-bevy-{seconds}")), &without);
            twins.into_iter().for_each(|twin| _ = stage.app.world_mut().despawn(twin));
        }
    }
}

#[test]
fn models_are_lit_and_cast_shadows_as_bevys_own_in_every_pass() {
    for name in ["forward", "prepass", "deferred"] {
        let eye = Transform::from_xyz(0.0, 14.0, 18.0).looking_at(Vec3::ZERO, Vec3::Y);
        let mut stage = Stage::new(
            SwathePlugin::in_3d(),
            (Camera3d::default(), Tonemapping::Reinhard, Msaa::Off, eye),
        );
        let (camera, world, mut random) = (stage.camera, stage.app.world_mut(), Random::new(2));
        if name != "forward" {
            world.entity_mut(camera).insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
        }
        if name == "deferred" {
            world.entity_mut(camera).insert(DeferredPrepass);
            world.insert_resource(DefaultOpaqueRendererMethod::deferred());
        }
        let sun = DirectionalLight { shadow_maps_enabled: true, illuminance: 4000.0, ..default() };
        world.spawn((sun, Transform::from_xyz(1.0, 2.0, 0.0).looking_at(Vec3::ZERO, Vec3::Y)));
        world.spawn((
            PointLight {
                shadow_maps_enabled: true,
                color: Color::srgb(1.0, 0.3, 0.2),
                ..default()
            },
            Transform::from_xyz(-3.0, 4.0, 3.0),
        ));
        let white = world.add_asset(StandardMaterial::default());
        let ground = world.add_asset(Plane3d::new(Vec3::Y, Vec2::splat(30.0)));
        world.spawn((Mesh3d(ground), MeshMaterial3d(white.clone())));
        let meshes = [
            world.add_asset(Cuboid::default()),
            world.add_asset(Sphere::new(0.6).mesh().uv(64, 32)),
        ];
        let mut models = world.resource_mut::<Models>();
        (models.meshes, models.materials) =
            ((0..).zip(meshes.clone()).collect(), [(0, white)].into());
        let without = stage.picture(&format!("{name}-without"));

        let mut all: Vec<_> = (0..120)
            .map(|_| {
                let transform = spatial::Transform {
                    translation: random
                        .in_box(Vec3::new(-9.0, 0.5, -9.0), Vec3::new(9.0, 2.0, 9.0)),
                    rotation: swathe::math::Rot3::from_axis_angle(
                        random.unit_vec3(),
                        random.f32() * 3.0,
                    ),
                    scale: random.in_box(Vec3::splat(0.5), Vec3::splat(1.8)),
                };
                let model = Model::new(random.below(2), 0, 1.0)
                    .with_tint(visibility::Color(random.u32() | 0x404040ff));
                (model, transform, Velocity(random.unit_vec3().with_y(0.0) * 5.0))
            })
            .collect();
        // Only its shadow is in view.
        let cloud = spatial::Transform {
            scale: Vec3::splat(6.0),
            ..spatial::Transform::from_translation(Vec3::new(18.0, 40.0, 0.0))
        };
        let kite = Vec3::new(0.0, 8.0, 6.0);
        all.extend(
            [cloud, spatial::Transform::from_translation(kite)]
                .map(|at| (Model::new(0, 0, 1.0), at, Velocity::default())),
        );
        let mut world = swathe::World::new();
        let smooth = spatial::transform::Smooth::default();
        let ids = world
            .spawn_batch(all.iter().map(|&looks| (looks, Position(looks.1.translation), smooth)))
            .to_vec();
        stage.app.insert_resource(simulation(world));
        stage.pass(200);
        stage.pass(150);
        let between = stage.picture(&format!("{name}-swathe"));
        assert_eq!(
            [kite, kite + Vec3::X * 0.7].map(|point| stage.pick(point) == Some(ids[121])),
            [true, false]
        );
        stage.app.world_mut().resource_mut::<Simulation>().rewind(1).unwrap();
        let rewound = stage.picture(&format!("{name}-rewound"));

        stage.app.world_mut().remove_resource::<Simulation>();
        for (picture, seconds) in [(between, 0.25), (rewound, 0.2)] {
            let world = stage.app.world_mut();
            let twins: Vec<_> = (all.iter())
                .map(|&(model, spatial::Transform { translation, rotation, scale }, velocity)| {
                    let material =
                        MeshMaterial3d(world.add_asset::<StandardMaterial>(colour(model.tint)));
                    let place = Transform {
                        translation: translation + velocity.0 * seconds,
                        rotation: rotation.into(),
                        scale,
                    };
                    world.spawn((Mesh3d(meshes[model.mesh as usize].clone()), material, place)).id()
                })
                .collect();
            assert_alike(&picture, &stage.picture(&format!("{name}-bevy-{seconds}")), &without);
            twins.into_iter().for_each(|twin| _ = stage.app.world_mut().despawn(twin));
        }
    }
}

#[test]
fn a_tick_runs_while_the_frame_before_is_drawn() {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::SeqCst;

    use bevy::render::{Render, RenderApp, RenderSystems};
    let (is_drawing, have_met) =
        (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let (drawing, met) = (is_drawing.clone(), have_met.clone());
    // It takes the whole render world, as the system that draws does.
    let draw_slowly = move |_: &mut World| {
        is_drawing.store(true, SeqCst);
        std::thread::sleep(Duration::from_millis(200));
        is_drawing.store(false, SeqCst);
    };
    let tick = move || {
        for _ in 0..100 {
            met.fetch_or(drawing.load(SeqCst), SeqCst);
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    let mut app = App::new();
    app.add_plugins((
        headless::plugins().enable::<bevy::render::pipelined_rendering::PipelinedRenderingPlugin>(),
        SwathePlugin::in_2d(),
    ))
    .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
    .insert_resource(Simulation::new(default(), swathe::Schedule::new().add(tick)).unwrap());
    app.sub_app_mut(RenderApp).add_systems(Render, draw_slowly.in_set(RenderSystems::Render));
    app.finish();
    app.cleanup();
    assert!((0..50).any(|_| {
        app.update();
        have_met.load(SeqCst)
    }));
}
