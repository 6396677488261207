//! All that draws into a window. If the surface or the device is lost, all of it is made again.

use std::sync::Arc;

use swathe::prelude::*;
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use crate::render::Renderer;
use crate::{Error, Gpu, Result};

pub enum Outcome {
    Drawn,
    Skipped,
    Lost,
}

pub struct Screen {
    pub input: egui_winit::State,
    pub renderer: Renderer,
    overlay: egui_wgpu::Renderer,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    stale: bool,
}

impl Screen {
    pub fn new(window: &Arc<Window>) -> Result<Self> {
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(window.clone())),
        );
        let surface = instance
            .create_surface(window.clone())
            .map_err(|_| Error::NoAdapter("no driver can draw into a window".into()))?;
        let adapter = Gpu::find(&instance, Some(&surface))?;
        let gpu = Gpu::open(&adapter, adapter.limits())?;
        let mut config = surface
            .get_default_config(&adapter, 1, 1)
            .ok_or_else(|| Error::NoAdapter("it cannot draw into the window".into()))?;
        config.format =
            egui_wgpu::preferred_framebuffer_format(&surface.get_capabilities(&adapter).formats)
                .unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;

        let (context, side) =
            (egui::Context::default(), gpu.device.limits().max_texture_dimension_2d);
        context.set_theme(egui::Theme::Dark);
        Ok(Self {
            input: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                window,
                Some(window.scale_factor() as f32),
                None,
                Some(side as usize),
            ),
            overlay: egui_wgpu::Renderer::new(&gpu.device, config.format, Default::default()),
            renderer: Renderer::new(gpu, config.format),
            surface,
            config,
            stale: true,
        })
    }

    pub fn draw(
        &mut self,
        window: &Window,
        world: &World,
        mut output: egui::FullOutput,
    ) -> Result<Outcome> {
        let gpu = self.renderer.gpu.clone();
        let textures = &mut output.textures_delta;
        let (set, free) = (std::mem::take(&mut textures.set), std::mem::take(&mut textures.free));
        if gpu.check() == Err(swathe_gpu::Error::Lost) {
            return Ok(Outcome::Lost);
        }
        self.input.handle_platform_output(window, output.platform_output);
        for (id, changes) in set {
            changes.iter().for_each(|change| {
                self.overlay.update_texture(&gpu.device, &gpu.queue, id, change)
            });
        }
        let shapes = self.input.egui_ctx().tessellate(output.shapes, output.pixels_per_point);
        let outcome = self.present(window, world, &shapes, output.pixels_per_point)?;
        free.iter().for_each(|id| self.overlay.free_texture(id));
        match (outcome, gpu.check()) {
            (Outcome::Lost, _) | (_, Err(swathe_gpu::Error::Lost)) => Ok(Outcome::Lost),
            (outcome, checked) => Ok(checked.map(|()| outcome)?),
        }
    }

    fn present(
        &mut self,
        window: &Window,
        world: &World,
        shapes: &[egui::ClippedPrimitive],
        pixels_per_point: f32,
    ) -> Result<Outcome> {
        let Gpu { device, queue, .. } = &self.renderer.gpu.clone();
        let size = <[u32; 2]>::from(window.inner_size())
            .map(|side| side.clamp(1, device.limits().max_texture_dimension_2d));
        if std::mem::take(&mut self.stale) || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            // It fails if the window has changed again meanwhile, or if the surface is lost.
            let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
            self.surface.configure(device, &self.config);
            if pollster::block_on(scope.pop()).is_some() {
                return Ok(Outcome::Lost);
            }
        }
        let current = self.surface.get_current_texture();
        self.stale = matches!(
            current,
            CurrentSurfaceTexture::Suboptimal(_) | CurrentSurfaceTexture::Outdated
        );
        let target = match current {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => {
                target
            }
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                return Ok(Outcome::Lost);
            }
            _ => return Ok(Outcome::Skipped),
        };

        let mut encoder = device.create_command_encoder(&Default::default());
        self.renderer.draw(world, &mut encoder, &target.texture, window.scale_factor() as f32)?;
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point };
        let uploads = self.overlay.update_buffers(device, queue, &mut encoder, shapes, &screen);
        let (view, ops) = (
            &target.texture.create_view(&Default::default()),
            wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        );
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops,
        })];
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        self.overlay.render(&mut pass.forget_lifetime(), shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        window.pre_present_notify();
        queue.present(target);
        Ok(Outcome::Drawn)
    }
}
