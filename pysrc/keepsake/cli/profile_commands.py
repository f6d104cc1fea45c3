"""`keepsake profile`."""

import click

from keepsake.cli.invocation import Invocation, command, confirm, yes_option
from keepsake.errors import NotFoundError
from keepsake.library.scoped import ScopedMemory
from keepsake.model.levels import Level
from keepsake.model.places import Named, place_of
from keepsake.model.scopes import Scope

_name_argument = click.argument("name")


@command("list")
async def list_profiles(call: Invocation) -> None:
    """List every organization's profiles, with their projects. A star marks the current one."""
    async with call.memory() as memory:
        places, current = call.vault.places, (await memory.for_reading()).place.profile
        rows, lines = [], []
        for organization in places.children(None):
            for each in places.children(place_of(organization)):
                projects = [project.name for project in places.children(place_of(each))]
                row = {"organization": organization.name, "name": each.name, "projects": projects}
                rows.append({**row, "current": each.id == current})
                lines.append(
                    f"{'*' if each.id == current else ' '} {organization.name} / {each.name}"
                )
                lines += (f"      {project}" for project in projects)
        call.report(rows, lines)


@command()
@_name_argument
async def create(call: Invocation, name: str) -> None:
    """Add a profile, which starts with no memory but its organization's."""
    async with call.memory() as memory:
        places = call.vault.places
        await places.create(await places.ensure(memory.names[:1]), name)
        call.report({"created": name}, [f"Made the profile {name}. `profile use` switches to it."])


@command()
@_name_argument
async def use(call: Invocation, name: str) -> None:
    """Switch this device to a profile. Agents that are running stay where they are."""
    async with call.memory() as memory:
        chosen = _profile(call, memory, name)
        await call.vault.configure_device(last_place=place_of(chosen))
        call.report({"current": chosen.name}, [f"Now using the profile {chosen.name}."])


@command()
@_name_argument
@click.argument("new_name")
async def rename(call: Invocation, name: str, new_name: str) -> None:
    """Rename a profile."""
    async with call.memory() as memory:
        await call.vault.places.rename(_profile(call, memory, name).id, new_name)
        call.report({"renamed": new_name}, [f"The profile is now called {new_name}."])


@command()
@_name_argument
@yes_option
async def delete(call: Invocation, name: str, yes: bool) -> None:
    """Delete a profile with its projects, memories, documents and chats."""
    async with call.memory(needs=Level.ENCRYPTED) as memory:
        doomed = _profile(call, memory, name)
        what = f"the profile {doomed.name}"
        confirm(f"Delete {what} with all its projects, memories, documents and chats?", yes=yes)
        await call.vault.places.delete(doomed.id)
        call.report({"deleted": doomed.name}, [f"Deleted {what}."])


def _profile(call: Invocation, memory: ScopedMemory, name: str) -> Named:
    places = call.vault.places
    path = places.path(places.find([memory.names[0], name]))
    if not path or place_of(path[-1]).scope is not Scope.PERSONAL:
        raise NotFoundError("There is no profile of that name. See `keepsake profile list`.")
    return path[-1]


@click.group(commands=[list_profiles, create, use, rename, delete], invoke_without_command=True)
@click.pass_context
def profile(context: click.Context) -> None:
    """List, make and switch profiles. Each has its own memory."""
    if context.invoked_subcommand is None:
        context.invoke(list_profiles)
