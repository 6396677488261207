//! What a run prints.

use std::io::Write;

use serde_json::json;
use swathe::Simd;

pub struct Report {
    pub scene: String,
    pub entities: usize,
    pub ticks: u64,
    pub threads: usize,
    pub simd: Simd,
    /// With `--gpu`.
    pub adapter: Option<String>,
    /// Milliseconds for a tick.
    pub median: f32,
    pub p99: f32,
    pub hash: u64,
    pub profile: Option<String>,
}

impl Report {
    /// With `json`, the profile goes to standard error.
    pub fn text(&self, json: bool) -> String {
        if json {
            self.profile.iter().for_each(|profile| _ = writeln!(std::io::stderr(), "{profile}"));
            return self.json();
        }
        self.profile.iter().fold(self.summary(), |text, profile| format!("{text}\n\n{profile}"))
    }

    /// The hash is a string, because many readers of JSON round large numbers.
    fn json(&self) -> String {
        let rounded = |milliseconds: f32| (f64::from(milliseconds) * 1e6).round() / 1e6;
        let mut object = json!({
            "scene": self.scene,
            "entities": self.entities,
            "ticks": self.ticks,
            "threads": self.threads,
            "simd": self.simd.to_string(),
            "ms_per_tick": rounded(self.median),
            "ms_per_tick_p99": rounded(self.p99),
            "hash": format!("{:016x}", self.hash),
        });
        if let Some(adapter) = &self.adapter {
            object["adapter"] = json!(adapter);
        }
        object.to_string()
    }

    fn summary(&self) -> String {
        let Self { scene, simd, median, p99, hash, .. } = self;
        let adapter =
            self.adapter.as_ref().map(|name| format!(", and on {name}")).unwrap_or_default();
        format!(
            "{scene}: {}, {} on {} with {simd}{adapter}\n\
             {median:.3} ms a tick (median), {p99:.3} ms (p99), {:.0} ticks a second\n\
             hash {hash:016x}",
            counted(self.entities as u64, "entity", "entities"),
            counted(self.ticks, "tick", "ticks"),
            counted(self.threads as u64, "thread", "threads"),
            1e3 / median.max(1e-6),
        )
    }
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
