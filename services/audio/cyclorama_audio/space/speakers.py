"""A group of loudspeakers, with any subwoofers and shakers."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cyclorama_audio.mix.feeds import Feeds
from cyclorama_audio.space.nodes import find_nodes
from cyclorama_audio.space.space import Signals, Space
from cyclorama_core.models.mesh import unit
from cyclorama_proto.audio import Audio, Band, Loudspeaker
from cyclorama_proto.values import Vec3

_ROAMING_M = 1.5
"""Delays are made up for while the listener is within about this of their usual place."""
_MOST_CORRECTION, _GLIDE = 2.0, 0.1
_FADING_BLOCKS = 4


class Speakers(Space):
    def __init__(self, speakers: dict[str, Loudspeaker], centre: Vec3, audio: Audio) -> None:
        """`centre` is the listener's usual place, where the gains are right as the site file has them."""
        self.names, self.channels = list(speakers), [each.channel - 1 for each in speakers.values()]
        roles = np.array([each.role for each in speakers.values()])
        self._is_main = roles == "main"
        self._centre, self._follows = np.array(centre), audio.follow
        self._places = np.array([each.position for each in speakers.values()]) - centre
        panned = self._is_main if self._is_main.any() else np.ones(len(roles), bool)
        nodes = find_nodes(self._places[panned])
        shares = np.vstack([nodes.shares, np.full(panned.sum(), panned.sum() ** -0.5)])
        super().__init__(nodes.points, nodes.triangles, shares @ shares.T, np.arange(nodes.real))

        decoder = np.zeros((len(roles), len(shares)), np.float32)
        decoder[panned] = shares.T
        for role in ("subwoofer", "shaker"):  # together, they get all that the others do
            decoder[roles == role] = shares.sum(axis=1) / max(1, (roles == role).sum())
        self.decoder = csr_array(decoder)
        """Of each node, what each feed plays."""
        right = (1 + unit(self._places)[:, 0]) / 2
        self.stereo = (np.sqrt([1 - right, right]).T * (roles != "shaker")[:, None]).astype(np.float32)

        # Two Butterworth sections make a Linkwitz-Riley crossover, whose halves add up flat.
        low, high = ([Band(type=kind, frequency=audio.crossover)] * 2 for kind in ("low-pass", "high-pass"))
        crossovers = {"main": high * ("subwoofer" in roles), "subwoofer": low, "shaker": low}
        self._is_felt, self._still_blocks = roles == "shaker", 0
        self._usual = np.maximum(np.linalg.norm(self._places, axis=1), 0.1)
        farthest = min(self._usual.max(), 100) + _ROAMING_M * audio.follow
        feeds = [(each, each.channel - 1, crossovers[each.role]) for each in speakers.values()]
        self._feeds = Feeds(feeds, farthest, audio.sample_rate, audio.block)
        self.lead = self._feeds.lead
        self._ramp = np.arange(audio.block, dtype=np.float32) / audio.block
        self._gains = np.ones((len(roles), 1), np.float32)
        self._place(np.zeros(3))

    def follow(self, head: Vec3) -> None:
        if self._follows and np.isfinite(offset := head - self._centre).all():
            self.aim_from(offset)
            self._place(offset)

    def _place(self, offset: NDArray[np.float64]) -> None:
        distances = np.maximum(np.linalg.norm(self._places - offset, axis=1), 0.1)
        self._feeds.place(distances * ~self._is_felt)
        gains = np.clip(distances / self._usual, 1 / _MOST_CORRECTION, _MOST_CORRECTION)
        self._wanted_gains = np.where(self._is_main, gains, 1).astype(np.float32)[:, None]

    def play(self, nodes: Signals, used: NDArray[np.bool_], direct: Signals, channels: Signals) -> None:
        """What goes straight to a feed, such as the noise for a meter, has one level wherever the head is."""
        signals, step = self.decoder @ nodes, _GLIDE * (self._wanted_gains - self._gains)
        signals *= self._gains + step * self._ramp
        self._gains += step
        signals += direct
        # They stay still while the last of a replay fades. Their crossover rounds off the step.
        self._still_blocks = max(0, self._still_blocks - 1) if self.may_shake else _FADING_BLOCKS
        if self._still_blocks:
            signals[self._is_felt] = 0
        self._feeds.run(signals, channels)
