//! Commands as parameters. Each share of a kernel's rows has a queue of its own, and they are applied in the order of the rows.

use super::SystemParam;
use crate::system::{KernelParam, Setup, Supply, as_in_systems, lent_to_rows};
use crate::{Commands, ParCommands, Result};

impl SystemParam for ParCommands<'_> {
    type Item<'w> = ParCommands<'w>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.queue();
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<ParCommands<'w>> {
        Ok(ParCommands(supply.buffer()))
    }
}

impl SystemParam for Commands<'_> {
    type Item<'w> = Commands<'w>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.reserved();
        ParCommands::prepare(setup)
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Commands<'w>> {
        let (ids, reserved) = (supply.grant.ids(), supply.grant.cell_mut().or_default());
        Ok(Commands::new(ids, reserved, ParCommands::fetch(supply)?))
    }
}

impl KernelParam for ParCommands<'_> {
    lent_to_rows!(ParCommands<'w>, ParCommands<'tile>, |commands| ParCommands(commands.0));
    as_in_systems!();
}
