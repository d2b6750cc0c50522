// The sound card's channels, as the site file gives them out.

const MOST_CHANNELS = 512;

/** `[name, channels]` for each group of loudspeakers and each pair of headphones. A site with neither has one pair. */
export function channelGroups({ loudspeakers, headphones }) {
  const usable = Object.entries(loudspeakers).filter(([, { channel }]) => channel <= MOST_CHANNELS);
  const speakers = usable.map(([name, { channel, role, group }]) => ({
    name,
    channel,
    group,
    role: role === "main" ? null : role,
  }));
  const pairs = speakers.length || Object.keys(headphones).length ? headphones : { headphones: { channels: [1, 2] } };
  const ears = Object.entries(pairs).flatMap(([group, { channels }]) =>
    ["left", "right"].map((side, index) => ({ name: `${group}-${side}`, channel: channels[index], group })),
  );
  return [
    ...Map.groupBy(
      [...speakers, ...ears].sort((a, b) => a.channel - b.channel),
      ({ group }) => group,
    ),
  ];
}

/** `max_gain` is a share of full scale or, if negative, decibels. */
export function ceilingDb({ audio }) {
  const given = audio.max_gain ?? 0.5;
  return given < 0 ? given : Math.max(-120, 20 * Math.log10(Math.min(given, 1)));
}
