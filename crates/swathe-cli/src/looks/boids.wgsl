// A boid's look on the GPU. It follows the one for the CPU, which gives the reasons.
let at = position - velocity * lag;
let ahead = select(vec3f(1.0, 0.0, 0.0), normalize(velocity), dot(velocity, velocity) > 1e-30);
let level = vec3f(-ahead.z, 0.0, ahead.x);
let across = select(vec3f(0.0, 0.0, 1.0), normalize(level), dot(level, level) > 1e-30);
let outmost = max(max(abs(at.x), abs(at.y)), abs(at.z));
let size = 0.24 * min(abs(side * 0.5 - outmost) * (12.0 / side), 1.0);
let warmth = ahead.x * 0.8 + ahead.z * 0.6;
let climb = ahead.y * 0.8 + (ahead.z * 0.8 - ahead.x * 0.6) * 0.6;
let tint = vec3f(0.64, 0.64, 0.76) + vec3f(0.5, -0.08, -0.42) * warmth + vec3f(0.0, 0.28, -0.14) * climb;
draw(mat3x3f(ahead, cross(across, ahead), across) * size, at, vec4f(tint, 1.0));
