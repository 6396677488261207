extends "suite.gd"

const PlainFlock = preload("../bench/plain_flock.gd")


func test_the_inspector_shows_the_real_defaults():
	var flock = SwatheFlock.new()
	for name in ["radius", "spacing", "separation", "alignment", "cohesion", "min_speed", "max_speed", "ticks_per_second"]:
		var declared = RegEx.create_from_string("var %s: \\w+ = ([0-9.]+)" % name)
		var source = flock.get_script().source_code + flock.get_script().get_base_script().source_code
		check(is_equal_approx(flock.get(name), declared.search(source).get_string(1).to_float()), name)
	flock.free()


func test_a_flock_agrees_with_gdscript():
	var flock = make(SwatheFlock, {"count": 600})
	var ids = flock.find(["Boid"])
	same(ids.size(), 600)
	var plain = PlainFlock.new(flock.read(ids, "Position"), flock.read(ids, "Velocity"), flock.size)
	for _each in 3:
		flock.tick()
		plain.tick(1.0 / 60.0)
	var velocities = flock.read(ids, "Velocity")
	check(range(600).all(func(at): return velocities[at].distance_to(plain.velocities[at]) < 1e-3), "they agree")


func test_it_ticks_by_itself_and_pauses():
	var flock = make(SwatheFlock, {"count": 10, "running": true, "ticks_per_second": 30})
	await flock.ticked
	await flock.ticked
	check(flock.get_resource_field("Time.tick") >= 2, "it ticked")
	paused = true
	await process_frame
	var tick = flock.get_resource_field("Time.tick")
	await create_timer(0.1).timeout
	same(flock.get_resource_field("Time.tick"), tick)
	paused = false


func test_hashes_are_equal_across_threads_rollback_and_saves():
	for type in [SwatheFlock, SwatheCrowd]:
		var hashes = []
		for threads in [1, 2, 5]:
			var world = make(type, {"count": 5000, "threads": threads})
			run(world, 3)
			var saved = world.snapshot()
			var bytes = world.save_state()
			var before = world.get_hash()
			for again in [func(): return true, world.restore.bind(saved), world.load_state.bind(bytes)]:
				check(again.call(), "it goes back")
				world.draw()
				same(world.get_hash(), before)
				world.despawn(world.within(Vector3.ZERO, 2.0))
				world.add(50)
				run(world, 4)
				hashes.append(world.get_hash())
			check(before != hashes[0], "the state changes")
		same(hashes.count(hashes[0]), 9)


func test_state_goes_only_to_the_same_kind_of_node():
	var kinds = {"SwatheWorld": SwatheWorld, "SwatheFlock": SwatheFlock, "SwatheCrowd": SwatheCrowd}
	for from in kinds:
		var source = make(kinds[from], {"count": 5})
		source.define("Mark", {"size": TYPE_INT})
		source.spawn(1, {"Mark": {}})
		for to in kinds:
			var target = make(kinds[to], {"count": 3})
			var before = target.get_hash()
			if from == to:
				check(target.load_state(source.save_state()), "it loads")
				same(target.get_hash(), source.get_hash())
				continue
			refused(target.load_state(source.save_state()), "the save is of a %s, and this node is a %s" % [from, to])
			refused(target.restore(source.snapshot()), "the snapshot is of a %s" % from)
			same(target.get_hash(), before)
			check(target.define("Mark", {}), "the save's components stay unknown")


func test_private_names_leave_room_for_a_subclass():
	for type: Script in [SwatheWorld, SwatheFlock, SwatheCrowd]:
		var members = type.get_script_method_list() + type.get_script_property_list()
		members += ClassDB.class_get_method_list("SwatheCore", true)
		var names = members.map(func(member): return member.name).filter(func(name): return name.begins_with("_"))
		for name in names + type.get_script_constant_map().keys():
			check(name.to_lower().begins_with("_swathe") or name in ["_notification", "Leader"], name)


func test_parameters_are_state():
	var flock = make(SwatheFlock, {"count": 100, "size": 8.0})
	var saved = flock.snapshot()
	flock.max_speed = 1.5
	flock.tick()
	check(Array(flock.read(flock.find(["Boid"]), "Velocity")).all(func(v): return v.length() < 1.501), "slower")
	flock.restore(saved)
	same([flock.max_speed, flock.size], [3.0, 8.0])


func test_components_go_in_and_out_as_packed_arrays():
	var world = make(SwatheWorld)
	var columns = {
		"heat": [TYPE_FLOAT, PackedFloat32Array([1.5, -2])],
		"金": [TYPE_INT, PackedInt64Array([1 << 60, -1])],
		"lit": [TYPE_BOOL, PackedByteArray([1, 0])],
		"uv": [TYPE_VECTOR2, PackedVector2Array([Vector2(1, 2), Vector2(3, 4)])],
		"home": [TYPE_VECTOR3, PackedVector3Array([Vector3(1, 2, 3), Vector3(4, 5, 6)])],
		"dye": [TYPE_COLOR, PackedColorArray([Color.RED, Color(0.25, 0.5, 2, 0.5)])],
	}
	var types = {}
	var values = {}
	for field in columns:
		types[field] = columns[field][0]
		values[field] = columns[field][1]
	check(world.define("Lamp", types) and world.define("Broken", {}), "defined")
	var ids = world.spawn(2, {"Lamp": values})
	for field in columns:
		same(world.read(ids, "Lamp." + field), values[field])
		world.write(ids, "Lamp." + field, [values[field][1], values[field][0]])
		same(world.read([ids[1], ids[0]], "Lamp." + field), values[field])
		world.write(ids, "Lamp." + field, values[field][0])
		same(world.read(ids, "Lamp." + field)[0], values[field][0])
	same(world.read(ids, "Lamp.home.y"), PackedFloat32Array([2, 2]))
	world.insert([ids[0]], {"Broken": {}})
	same(world.find(["Lamp"], ["Broken"]), ids.slice(1))
	same(world.having(ids, "Broken"), ids.slice(0, 1))
	world.remove(ids, "Broken")
	same(world.find(["Broken"]).size(), 0)
	world.despawn([ids[0], ids[0]])
	same([world.contains(ids[0]), world.contains(ids[1]), world.contains(0)], [false, true, false])


func test_deaths_come_as_one_signal():
	var world = make(SwatheWorld)
	var ids = world.spawn(3, {"Health.now": [0, 1, -1], "Position": [Vector3.UP, Vector3.ZERO, Vector3.LEFT]})
	var heard = []
	world.died.connect(func(dead, places): heard.append([dead, places, world.spawn(1, {"Look": {}}).size()]))
	run(world, 2)
	same(heard, [[PackedInt64Array([ids[0], ids[2]]), PackedVector3Array([Vector3.UP, Vector3.LEFT]), 1]])
	same(world.find(["Health"]), ids.slice(1, 2))


func test_within_equals_brute_force():
	var flock = make(SwatheFlock, {"count": 500})
	seed(1)
	for trial in 40:
		var ids = flock.find(["Boid"])
		var places = flock.read(ids, "Position")
		var center = Vector3(randf_range(-4, 4), randf_range(-4, 4), randf_range(-4, 4))
		var radius = randf() * 4
		var near = range(ids.size()).filter(func(at): return places[at].distance_to(center) <= radius)
		near.sort_custom(func(a, b): return places[a].distance_to(center) < places[b].distance_to(center))
		same(flock.within(center, radius), PackedInt64Array(near.map(func(at): return ids[at])))
		match trial % 4:
			0: flock.tick()
			1: flock.despawn(ids.slice(0, 10))
			2: flock.write(ids.slice(0, 1), "Position", Vector3(1e30, NAN, 0))
			3: flock.add(10)


func test_a_ray_meets_the_nearest_box():
	var world = make(SwatheWorld, {"mesh": BoxMesh.new()})
	var ids = world.spawn(2, {"Position": [Vector3(9, 0, 0), Vector3(5, 0, 0)], "Look.scale": [4, 1]})
	same(world.cast_ray(Vector3.ZERO, Vector3(20, 0, 0)), {"id": ids[1], "position": Vector3(4.5, 0, 0), "distance": 4.5})
	same(world.cast_ray(Vector3(0, 0.6, 0), Vector3(20, 0.6, 0)).id, ids[0])
	same(world.cast_ray(Vector3.ZERO, Vector3(4, 0, 0)), {})
	same(world.cast_ray(Vector3.ZERO, Vector3(-20, 0, 0)), {})


func test_a_crowd_walks_round_obstacles():
	make(CSGBox3D, {"size": Vector3(40, 1, 40), "position": Vector3(100, -0.5, 0), "use_collision": true})
	make(CSGBox3D, {"size": Vector3(6, 6, 14), "position": Vector3(100, 2, 0), "use_collision": true})
	make(CSGBox3D, {"size": Vector3(4, 1, 4), "position": Vector3(100, 4, 10), "use_collision": true})
	var bodies = [make(StaticBody3D, {"position": Vector3(108, 0.5, 8)}), make(CharacterBody3D, {"position": Vector3(108, 0.5, -8)})]
	for body in bodies:
		body.add_child(CollisionShape3D.new())
		body.get_child(0).shape = BoxShape3D.new()
	var flag = make(Node3D, {"position": Vector3(112, 0, 0)})
	var crowd = make(SwatheCrowd, {"count": 40, "position": Vector3(100, 0, 0), "goal": flag, "area": Rect2(-16, -16, 32, 32), "spawn_area": Rect2(-14, -4, 4, 8)})
	await crowd.scanned
	var spots = [Vector3.ZERO, Vector3(2.9, 0, 0), Vector3(3.1, 0, 0), Vector3(0, 0, 10), Vector3(8, 0, 8), Vector3(8, 0, -8)]
	same(spots.map(crowd.get_cost), [0, 0, 1, 1, 0, 1])

	var ids = crowd.find(["Agent"])
	var walk = func(who, to):
		for _each in 120:
			run(crowd, 10)
			check(Array(crowd.read(ids, "Position")).all(crowd.get_cost), "nobody is in a wall")
		check(Array(crowd.read(who, "Position")).all(func(at): return at.distance_to(to) < 6), "all reach %s" % to)
	walk.call(ids, Vector3(12, 0, 0))
	same(crowd.read(ids, "Agent.arrived").count(1), 40)
	flag.position = Vector3(97.5, 0, 0)
	crowd.send(ids.slice(20), crowd.add_goal(Vector3(0, 0, -13)))
	walk.call(ids.slice(0, 20), Vector3(-3, 0, 0))
	walk.call(ids.slice(20), Vector3(0, 0, -13))

	bodies[0].free()
	crowd.scan()
	await crowd.scanned
	same(crowd.get_cost(Vector3(8, 0, 8)), 1)


func test_ties():
	var world = make(SwatheWorld, {"position": Vector3(0, 5, 0)})
	var ids = world.spawn(3, {"Position": Vector3.ZERO, "Velocity": [Vector3(60, 0, 0), Vector3.ZERO, Vector3.ZERO], "Look": {}})
	var follower = make(Node3D, {"scale": Vector3.ONE * 2})
	var leader = make(Node3D, {"position": Vector3(1, 2, 3)})
	var before = world.get_hash()
	world.tie(ids[0], follower)
	world.tie(ids[1], leader, SwatheWorld.Leader.NODE)
	same(world.get_hash(), before)
	world.tick()
	world.draw()
	check(follower.transform.is_equal_approx(Transform3D(Basis.looking_at(Vector3.RIGHT) * 2, Vector3(1, 5, 0))), "it follows")
	same(world.read(ids, "Position")[1], Vector3(1, -3, 3))
	same(world.get_instance().multimesh.visible_instance_count, 1)
	follower.free()
	world.despawn([ids[1]])
	world.tick()
	world.draw()
	same(world.get_instance().multimesh.visible_instance_count, 2)


func test_mistakes_are_logged_and_change_nothing():
	var crowd = make(SwatheCrowd, {"count": 3})
	var ids = crowd.find(["Agent"])
	var dead = ids[2]
	crowd.despawn([dead])
	var two = ids.slice(0, 2)
	var before = crowd.get_hash()
	refused(crowd.write(ids, "Position", Vector3.ONE), "the id %d is not alive" % dead)
	refused(crowd.despawn(ids), "the id %d is not alive" % dead)
	refused(crowd.despawn([0]), "not the id")
	refused(crowd.read(two, "Postion"), "Position")
	refused(crowd.read(two, "Health.now"), "the id %d has no `Health`" % two[0])
	refused(crowd.read(two, "Look"), "has: mesh, scale, color")
	refused(crowd.write(two, "Position", [Vector3.ONE]), "1 values for 2")
	refused(crowd.write(two, "Position", PackedVector2Array()), "Vector3 or an array of them, and was given PackedVector2Array")
	refused(crowd.write(two, "Look.mesh", [0, -1]), "-1 does not fit")
	refused(crowd.insert(two, {"Health.now": 1, "Look.scale": "big"}), "Look.scale")
	refused(crowd.add(-1), "count is -1")
	refused(crowd.add(1 << 40), "count is")
	refused(crowd.spawn(1, {}), "at least one")
	refused(crowd.define("Bag", {"things": TYPE_ARRAY}), "Bag.things")
	refused(crowd.define("Health", {"armor": TYPE_FLOAT}), "ready component")
	same(crowd.read(two, "Position.y"), PackedFloat32Array([0, 0]))
	refused(crowd.set_resource_field("Flock.nope", 1), "nope")
	refused(crowd.set_map([1, 1, 1], 2, Vector2.ZERO, 1), "whole rows")
	refused(crowd.send(two, two[0]), "not the id of a goal")
	refused(crowd.tie(dead, crowd), "living entity")
	refused(crowd.restore(null), "null")
	refused(crowd.load_state(crowd.save_state().slice(0, 100)), "load_state")
	refused(crowd.within(Vector3.ZERO, NAN), "radius")
	refused(crowd.cast_ray(Vector3.ONE, Vector3.ONE), "apart")
	crowd.ticks_per_second = 0
	refused(crowd.ticks_per_second != 60, "from 1 to 1000")
	same(crowd.get_hash(), before)

	crowd.write(two, "Look.mesh", 7)
	crowd.draw()
	crowd.draw()
	refused(crowd.get_instance().multimesh.visible_instance_count, "`Look.mesh` is 7")
	var flock = make(SwatheFlock, {"count": 5, "radius": 1.0})
	flock.radius = -1.0
	run(flock, 3)
	refused("radius" not in flock.get_last_error(), "Flock::radius")
	flock.radius = 1.0
	flock.tick()


func test_the_manual():
	var crowd = make(load("res://tests/manual.gd"), {"count": 0})
	var victim = crowd.find(["Purse"])[0]
	var saved = crowd.snapshot()
	for _each in 3:
		crowd.blast(crowd.read([victim], "Position")[0])
	crowd.tick()
	check(not crowd.contains(victim) and crowd.fallen > 0, "a blast kills")
	crowd.restore(saved)
	same(crowd.read([victim], "Purse.coins")[0], 3)


func test_a_crowd_inside_its_floor_is_told():
	make(CSGBox3D, {"size": Vector3(30, 1, 30), "use_collision": true})
	var crowd = make(SwatheCrowd, {"count": 1, "area": Rect2(-2, -2, 4, 4)})
	await crowd.scanned
	refused(crowd.get_cost(Vector3.ZERO), "every cell is blocked")


func test_the_first_scan_keeps_a_map_that_was_set_or_loaded():
	var source = make(SwatheCrowd, {"count": 4})
	source.set_map(PackedByteArray([7, 7, 7, 7]), 2, Vector2(-32, -32), 32.0)
	var bytes = source.save_state()
	var late = make(SwatheCrowd, {"count": 9})
	late.load_state(bytes)
	var early = SwatheCrowd.new()
	early.running = false
	early.load_state(bytes)
	root.add_child(early)
	for _each in 5:
		await physics_frame
	for crowd in [source, late, early]:
		same([crowd.get_cost(Vector3.ZERO), crowd.find(["Agent"]).size(), crowd.get_hash()], [7, 4, source.get_hash()])
		same(crowd.get_goal(), source.get_goal())
	late.scan()
	await late.scanned
	same(late.get_cost(Vector3.ZERO), 1)


func test_a_high_rate_keeps_up_with_frames():
	var world = make(SwatheWorld, {"ticks_per_second": 240, "running": true})
	world._swathe_advance(0.0)
	var first = world.get_resource_field("Time.tick")
	for _frame in 30:
		world._swathe_advance(1.0 / 60.0)
	check(absi(world.get_resource_field("Time.tick") - first - 120) <= 1, "four ticks in a frame")


func test_a_health_with_one_number_is_unhurt():
	var world = make(SwatheWorld)
	var ids = world.spawn(2, {"Health.full": [30.0, 40.0]}) + world.spawn(1, {"Health": {"now": 50.0}})
	ids += world.spawn(1, {"Health": {"now": 1.0, "full": 60.0}})
	world.tick()
	same(world.read(ids, "Health.now"), PackedFloat32Array([30, 40, 50, 1]))
	same(world.read(ids, "Health.full"), PackedFloat32Array([30, 40, 50, 60]))
	refused(world.spawn(1, {"Health": {}}), "needs its `now` or its `full`")


func test_a_restore_puts_the_ties_back():
	var world = make(SwatheWorld)
	var old = world.spawn(1, {"Position": Vector3.ZERO})
	var leader = make(Node3D, {"position": Vector3(1, 2, 3)})
	world.tie(old[0], leader, SwatheWorld.Leader.NODE)
	var saved = world.snapshot()
	var bytes = world.save_state()
	var undone = world.spawn(1, {"Position": Vector3.ZERO})
	world.tie(undone[0], leader, SwatheWorld.Leader.NODE)
	world.restore(saved)
	var new = world.spawn(1, {"Position": Vector3.ZERO})
	same(new, undone)
	world.tick()
	same(world.read(old + new, "Position"), PackedVector3Array([leader.position, Vector3.ZERO]))
	world.load_state(bytes)
	world.tick()
	same(world.read(old, "Position")[0], Vector3.ZERO)
