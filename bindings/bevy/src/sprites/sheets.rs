//! The images that the numbers in an [`AtlasSprite`](crate::AtlasSprite) stand for.

use std::collections::BTreeMap;

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;

/// An image, and where its frames lie in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpriteSheet {
    /// The image. Nothing is drawn until it has loaded.
    pub image: Handle<Image>,
    /// The frames.
    pub layout: TextureAtlasLayout,
    /// Which cameras draw it.
    pub render_layers: RenderLayers,
}

impl SpriteSheet {
    /// One that is on the default render layer.
    pub fn new(image: Handle<Image>, layout: TextureAtlasLayout) -> Self {
        Self { image, layout, render_layers: default() }
    }
}

/// The sheets by number, as a Bevy resource. The world holds only the numbers, so it saves and rolls back without any asset.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct SpriteSheets(pub BTreeMap<u32, SpriteSheet>);
