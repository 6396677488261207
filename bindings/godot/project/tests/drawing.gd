extends "suite.gd"
## These need a renderer. A path after -- gets a picture of the demo.


func test_each_mesh_has_a_culled_buffer():
	make(Camera3D)
	var meshes: Array[Mesh] = [SphereMesh.new()]
	var world = make(SwatheWorld, {"mesh": BoxMesh.new(), "more_meshes": meshes, "cull_margin": 0.0, "position": Vector3(0, 0, -10), "scale": Vector3(2, 1, 1)})
	var places = [Vector3(1, 2, 3), Vector3(0, 0, 20), Vector3(0, 1, 0), Vector3(9, 0, 0), Vector3(NAN, 0, 0)]
	world.spawn(5, {"Position": places, "Velocity": Vector3.RIGHT, "Look": {"mesh": [0, 0, 1, 1, 1], "color": Color.RED}})
	var counts = func():
		world.draw()
		return [0, 1].map(func(index): return world.get_instance(index).multimesh.visible_instance_count)
	for colors in [false, true]:
		world.use_colors = colors
		same(counts.call(), [1, 1])
		var shown = world.get_instance().multimesh.get_instance_transform(0)
		check(shown.is_equal_approx(Transform3D(Basis.looking_at(Vector3.RIGHT), places[0])), "%s" % shown)
	same(world.get_instance(1).multimesh.get_instance_color(0), Color.RED)
	world.cull = false
	same(counts.call(), [2, 2])
	world.despawn(world.find(["Look"]))
	same(counts.call(), [0, 0])


func test_a_second_viewport_sees_what_the_first_does_not():
	make(Camera3D)
	var world = make(SwatheWorld)
	world.spawn(2, {"Position": [Vector3(0, 0, -9), Vector3(0, 0, 9)], "Look": {}})
	var count = func():
		world.draw()
		return world.get_instance().multimesh.visible_instance_count
	same(count.call(), 1)
	var mirror = make(SubViewport)
	var behind = Camera3D.new()
	behind.rotation.y = PI
	mirror.add_child(behind)
	same(count.call(), 2)
	mirror.free()
	same(count.call(), 1)


func test_threads_fill_a_buffer_as_one_does():
	var meshes: Array[Mesh] = [SphereMesh.new()]
	var world = make(SwatheWorld, {"more_meshes": meshes})
	var rows = range(9000)
	# The renderer keeps a colour in half floats, so those stay small.
	world.spawn(9000, {"Position.x": rows, "Look.color.g": rows.map(func(row): return row % 1000), "Look.mesh": rows.map(func(row): return int(row % 3 == 0))})
	for threads in [1, 2]:
		world.threads = threads
		world.draw()
		var multimesh = world.get_instance(1).multimesh
		var buffer = multimesh.buffer
		same(multimesh.visible_instance_count, 3000)
		check(range(3000).all(func(at): return buffer[at * 16 + 3] == at * 3 + threads - 1 and buffer[at * 16 + 13] == at * 3 % 1000), "in order")
		check(multimesh.custom_aabb.has_point(Vector3(2, 0, 0)) and multimesh.custom_aabb.has_point(Vector3(8997, 0, 0)), "in the box")
		world.write(world.find(["Look"]), "Position.x", rows.map(func(row): return row + 1))


func test_frames_move_evenly_between_ticks():
	var world = make(SwatheWorld, {"running": true, "ticks_per_second": 7})
	world.spawn(1, {"Position": Vector3.ZERO, "Velocity": Vector3(6, 0, 0), "Look": {}})
	var places = []
	for _frame in 30:
		await RenderingServer.frame_post_draw
		places.append(world.get_instance().multimesh.get_instance_transform(0).origin.x)
	check(range(2, 30).all(func(at): return absf(places[at] - places[at - 1] - 0.1) < 1e-3), "%s" % [places])


func test_the_demo_shows_a_crowd_and_a_flock():
	var demo = load("res://demo/demo.tscn").instantiate()
	root.add_child(demo)
	var worlds = [demo.get_node("Crowd"), demo.get_node("Flock")]
	await worlds[0].scanned
	for world in worlds:
		world.running = false
	run(worlds[0], 900)
	run(worlds[1], 480)
	var picture = await _picture()
	for path in OS.get_cmdline_user_args():
		picture.save_jpg(path, 0.85)
	for world in worlds:
		world.hide()
		var without = await _picture()
		world.show()
		var changed = 0
		for at in range(0, picture.get_width() * picture.get_height(), 7):
			var pixel = Vector2i(at % picture.get_width(), at / picture.get_width())
			changed += int(picture.get_pixelv(pixel) != without.get_pixelv(pixel))
		check(changed > 200, "%s covers %d samples" % [world.name, changed])

	var key = func(code):
		var event = InputEventKey.new()
		event.keycode = code
		event.pressed = true
		root.push_input(event)
	var click = InputEventMouseButton.new()
	click.button_index = MOUSE_BUTTON_RIGHT
	click.pressed = true
	click.position = demo.get_node("Camera").unproject_position(Vector3(-6, 0, 0))
	key.call(KEY_S)
	root.push_input(click)
	worlds[0].tick()
	check(worlds[0].find(["Agent"]).size() < 1200, "a strike kills")
	key.call(KEY_R)
	same(worlds[0].find(["Agent"]).size(), 1200)


func _picture():
	await process_frame
	await RenderingServer.frame_post_draw
	return root.get_texture().get_image()
