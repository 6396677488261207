// The `apply` of each attractor, of the air and of each deflector, for one particle.
for (var index = 0u; index < pulls_len(); index++) {
    let pull = pulls(index);
    let offset = pull.centre - particle.position;
    let squared = dot(offset, offset) + pull.attractor.radius * pull.attractor.radius;
    particle.velocity += offset * (pull.attractor.strength * time.dt / (squared * sqrt(squared)));
}

particle.velocity += (air.wind - particle.velocity) * min(particle.drag * time.dt, 1.0);
particle.velocity += air.gravity * time.dt * particle.weight;
particle.position += particle.velocity * time.dt;
particle.left -= time.dt;

for (var index = 0u; index < planes_len(); index++) {
    let plane = planes(index);
    let height = dot(plane.normal, particle.position) - plane.offset;
    let speed = dot(plane.normal, particle.velocity);
    if height < 0.0 && speed < 0.0 {
        let kept = 1.0 - plane.deflector.friction;
        particle.velocity = particle.velocity * kept - plane.normal * (speed * (plane.deflector.bounce + kept));
    }
    particle.position -= plane.normal * min(height, 0.0);
}
