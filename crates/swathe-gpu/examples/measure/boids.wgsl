// `Flock::notice`, `Flock::steer` and `Flock::fly`, for one boid.
var count = 0.0;
var offsets = vec3f();
var velocities = vec3f();
var push = vec3f();
let spacing_squared = flock.spacing * flock.spacing;
search(position);
while next() {
    count += 1.0;
    offsets += other.offset;
    velocities += other.item;
    push += other.offset * max(spacing_squared - other.distance_squared, 0.0);
}

boid.steering = vec3f();
if count > 0.0 {
    let together = offsets * (flock.cohesion / count);
    let along = (velocities / count - velocity) * flock.alignment;
    boid.steering = together + along - push * (flock.separation / spacing_squared);
}

let steered = bitcast<u32>(dot(boid.steering, boid.steering)) < 0x7f800000u;
let wanted = velocity + select(vec3f(), boid.steering * time.dt, steered);
let speed = length(wanted);
velocity = wanted * select(1.0, clamp(speed, flock.min_speed, flock.max_speed) / speed, speed > 1e-18);
let moved = position + velocity * time.dt;
position = select(moved, moved - flock.size * sign(moved), abs(moved) > vec3f(flock.size * 0.5));
