//! Devices that are missing, shared, lost or too small.

use swathe::prelude::*;
use swathe_gpu::{Compute, Error, Gpu, wgpu};

use crate::{Count, gpu, world};

fn count() -> Compute {
    Compute::new("count").write::<Count>("count").body("count++;")
}

#[test]
fn with_no_device_a_system_fails_and_does_not_run_on_the_cpu() {
    let mut world = World::new();
    let one = world.spawn(Count(0));
    let error = world.run(count()).unwrap_err().to_string();
    assert!(error.contains("`count`") && error.contains("`Gpu`"), "{error}");
    assert_eq!(world.get::<Count>(one).unwrap().0, 0);
}

#[test]
fn a_hosts_device_that_is_lost_gives_errors_and_a_snapshot_goes_on_with_another() {
    if gpu(Default::default()).is_none() {
        return;
    }
    // Its handler of errors is wgpu's own, which panics.
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let (device, queue) =
        pollster::block_on(Gpu::find(&instance, None).unwrap().request_device(&Default::default()))
            .unwrap();
    let (mut world, mut schedule) = (World::new(), Schedule::new().add(count()));
    world.insert_resource(Gpu::shared(device.clone(), queue));
    let one = world.spawn(Count(0));
    schedule.start_profile(Default::default());
    schedule.run(&mut world).unwrap();
    assert!(schedule.profile().unwrap().systems[0].traffic.seconds > 0.0);
    let kept = world.snapshot().unwrap();
    schedule.run(&mut world).unwrap();

    device.destroy();
    for result in [
        schedule.run(&mut world),
        world.run(count()),
        world.get::<Count>(one).map(drop),
        world.save().map(drop),
    ] {
        assert_eq!(Error::from(result.unwrap_err()), Error::Lost);
    }
    world.insert_resource(gpu(Default::default()).unwrap());
    assert_eq!(Error::from(schedule.run(&mut world).unwrap_err()), Error::Lost);
    world.restore(&kept).and(schedule.run(&mut world)).unwrap();
    assert_eq!(world.get::<Count>(one).unwrap().0, 2);
}

#[test]
fn an_input_that_fails_or_is_too_long_leaves_the_components_alone() {
    let Some(mut world) = world() else { return };
    let one = world.spawn(Count(0));
    for (system, expected) in [
        (count().value("wind", |_| Err::<f32, _>("becalmed".into())), "becalmed"),
        (
            count().list("many", |_| Ok(vec![1u32; 4096])),
            "with `many`, the resources, values and lists take 65552 bytes",
        ),
    ] {
        let error = world.run(system).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    world.run(count().list("many", |_| Ok(vec![1u32; 4095]))).unwrap();
    assert_eq!(world.get::<Count>(one).unwrap().0, 1);
}
