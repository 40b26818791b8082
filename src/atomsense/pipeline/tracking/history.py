"""Which versions have been the champion, from the registry's tags. Nothing here imports MLflow.

Each champion lists those before it. MLflow deletes a version with its tags and aliases, so the registered model keeps
the whole list too.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

CHAMPIONS = "champions"  # a tag of the registered model
EARLIER = "earlier_champions"  # a tag of a version

Tags = Mapping[str, str]


@dataclass(frozen=True)
class History:
    champions: list[int]  # oldest first, with the deleted ones, and without those that were rolled back
    deleted: list[int]

    @classmethod
    def of(cls, champion: str | None, model: Tags, versions: Mapping[int, Tags]) -> "History":
        """`champion` is the version that holds the alias. `model` and `versions` are their tags."""
        champions = _numbers(model.get(CHAMPIONS, "")) or _pieced_together(versions)
        if champion is not None:
            current = int(champion)
            own = versions.get(current, {})
            # A version that got the alias in MLflow's UI lists none.
            earlier = _numbers(own[EARLIER]) if EARLIER in own else champions
            champions = earlier if earlier[-1:] == [current] else [*earlier, current]
        return cls(champions, [number for number in champions if number not in versions])

    @property
    def surviving(self) -> list[int]:
        return [number for number in self.champions if number not in self.deleted]

    @property
    def latest(self) -> int | None:
        """The champion or, if the alias is gone, the version that `rollback` would give it to."""
        return self.surviving[-1] if self.surviving else None

    def why_no_champion(self, name: str) -> str:
        """For a model that has had a champion, and now lacks the alias."""
        last = self.champions[-1]
        cause = f"version {last} was deleted" if last in self.deleted else "the version or its alias was deleted"
        promote = f"`atomsense promote {name} --version N` promotes one of those that `atomsense models` lists"
        if self.latest is None:
            way_out = f"No earlier champion is left. `dvc repro` registers what is missing, and {promote}."
        else:
            way_out = f"`atomsense rollback {name}` restores version {self.latest}, or {promote}."
        return f"{name} has lost its @champion: {cause} in MLflow. {way_out}"


def _pieced_together(versions: Mapping[int, Tags]) -> list[int]:
    """Up to 0.3.0 only versions had tags, so those that are left must tell."""
    undone = {number for number, tags in versions.items() if _is_rolled_back(tags)}
    accounts = [[*_numbers(tags[EARLIER]), number] for number, tags in versions.items() if EARLIER in tags]
    for tags in versions.values():
        if rival := re.search(r"the champion, version (\d+)", tags.get("verdict_compared", "")):
            accounts.append([int(rival[1])])
    standing = ([number for number in account if number not in undone] for account in accounts)
    return max(standing, key=len, default=[])


def _is_rolled_back(tags: Tags) -> bool:
    if "rolled_back" not in tags:
        return False
    promoted_again = tags.get("verdict") != "refused" and tags.get("verdict_time", "") > tags["rolled_back"]
    return not promoted_again


def _numbers(tag: str) -> list[int]:
    """Anyone can edit a tag in MLflow's UI, so it need not be valid JSON."""
    return [int(number) for number in re.findall(r"\d+", tag)]
