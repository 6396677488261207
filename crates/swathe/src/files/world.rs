//! The world's saves and scenes. A load or a spawn that fails changes nothing.

use std::path::Path;

use super::load::load;
use super::scene::spawn_scene;
use super::scene::{Scene, SceneInstance};
use super::write::encode;
use crate::state::Migrations;
use crate::{Result, World};

impl World {
    /// The [state](crate::rollback) as the bytes of a save, but for `constant` resources. It fails where
    /// [`hash`](Self::hash) does.
    pub fn save(&self) -> Result<Vec<u8>> {
        encode(self, false).map_err(|error| self.state.all_like(self.store.registry(), error))
    }

    /// Saves to a file, with [`files::write`](super::write()).
    pub fn save_file(&self, path: impl AsRef<Path>) -> Result {
        super::write(path, &self.save()?)
    }

    /// Replaces the [state](crate::rollback) with that of a save or a baked scene. If it fails, nothing has
    /// changed.
    ///
    /// The world has to know the save's components and resources; see [`register`](Self::register). Events and
    /// the state of systems wait until their types turn up. No hook or observer runs. Transient components are
    /// dropped, and transient and constant resources stay.
    pub fn load(&mut self, bytes: &[u8]) -> Result {
        load(self, bytes)
    }

    /// Loads a file, and names it in any error.
    pub fn load_file(&mut self, path: impl AsRef<Path>) -> Result {
        self.load(&super::read(&path)?).map_err(|error| error.in_file(path))
    }

    /// Says how older saves differ from this program, and sets the revision that new ones get.
    pub fn set_migrations(&mut self, migrations: Migrations) {
        self.migrations = migrations;
    }

    /// The names of the loaded events and system state that nothing has taken up yet. Once every schedule has
    /// been prepared, a system among them is one that was renamed or removed.
    pub fn waiting_state(&self) -> impl Iterator<Item = &str> {
        let pending = self.state.pending.iter();
        pending.filter(|(_, entry)| !entry.is_blank()).map(|(key, _)| &*key.1)
    }

    /// Adds a copy of a scene's entities, and inserts its resources in place of any that the world has. A clock that
    /// is running keeps its tick.
    ///
    /// Ids within the scene are remapped to the copy, and any other becomes [`Entity::NULL`](crate::Entity::NULL). Hooks and
    /// observers run once all is there. If it fails, nothing was added.
    pub fn spawn_scene(&mut self, scene: &Scene) -> Result<SceneInstance> {
        spawn_scene(self, scene)
    }
}
