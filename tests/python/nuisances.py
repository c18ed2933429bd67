# SPDX-License-Identifier: LGPL-2.1-or-later
"""Effects for drawn films: what falls, drifts, dangles, glints or flickers."""

import math

import numpy as np
from filming import (
    HEIGHT,
    HORIZON,
    WIDTH,
    X,
    Y,
    cv2,
    draw,
    fade,
    grain,
    infrared,
    mix,
    soften,
    stamp,
    yard,
)

WHITE = 255, 255, 255
# The walker comes when each nuisance has had its time, and many go on.
ARRIVES, GONE = 12, 18.5


def dice(*seeds):
    return np.random.default_rng([round(1000 * abs(seed)) for seed in seeds])


def night(picture, t):
    return infrared(picture)


def autofocus(picture, t):
    hunts = (fade(t, at, at + 0.5) - fade(t, at + 0.6, at + 1.1) for at in (3, 7))
    return soften(picture, 2.5 * sum(hunts))


def mains_bands(picture, t):
    return picture * (1 + 0.2 * fade(t, 3, 4) * np.cos(Y / 9 - 4 * t))


def cloud(picture, t):
    shade = np.exp(-(((X + Y - 110 * (t - 5)) / 220) ** 4)) * fade(t, 1, 3)
    sky = yard()[..., 2:] > yard()[..., :1]
    return picture * (1 - 0.4 * shade * ~sky)


def clock(picture, t):
    text, frame = f"21:{(3594 + int(t)) // 60 % 60:02}:{(54 + int(t)) % 60:02}", picture.copy()
    cv2.putText(frame, text, (190, 20), cv2.FONT_HERSHEY_DUPLEX, 0.7, (0, 0, 0), 4)
    return cv2.putText(frame, text, (190, 20), cv2.FONT_HERSHEY_DUPLEX, 0.7, WHITE, 1)


def rain(picture, t):
    drops = dice(t).random((round(35 * fade(t, 2, 4)), 3)) * (WIDTH, HEIGHT, 1)
    streaks = [(WHITE, (x, y - 9), (x + 4 * near, y + 22 * near), 1) for x, y, near in drops]
    return draw(picture, streaks, blur=0.6, opacity=0.55)


def moths(picture, t):
    flight, age = divmod(t, 2.8)
    if not (1 <= flight <= 3 and age < 0.35):
        return picture
    high, bend = dice(flight).uniform((30, -300), (150, 300))
    ends = [(900 * a, high + bend * a * (1 - 4 * a)) for a in (age, age + 0.03)]
    return draw(picture, [(WHITE, *ends, 14)], blur=2.5, opacity=0.8)


def falling(count, colour, size, speed, blur):
    """Each piece keeps its own pace, and flutters on its way down."""
    pieces = dice(count).random((count, 4))

    def effect(picture, t):
        strokes = []
        for across, delay, near, phase in pieces:
            pace = speed * (0.6 + near)
            fallen = pace * (t - 2) - delay * (HEIGHT + 20)
            turn = 4 * t + 9 * phase
            x = (across * WIDTH + 8 * t + 7 * math.sin(turn)) % WIDTH
            y = fallen % (HEIGHT + 20) - 10
            if fallen > 0:
                tip = x + size * math.cos(turn) / 2, y + size / 3
                strokes.append((colour, (x, y), tip, size * (0.5 + near / 2)))
        return draw(picture, strokes, blur, 0.9)

    return effect


def spider(picture, t):
    """It lets itself down in front of the lens, and swings there."""
    x, y = 90 + 12 * math.sin(2.3 * t), -15 + 60 * fade(t, 0, 1) + 5 * math.sin(1.1 * t)
    return draw(
        picture, [((150,) * 3, (90, -60), (x, y), 1), (WHITE, (x, y), (x, y + 4), 13)], 2, 0.85
    )


def web(picture, t):
    gust = fade(t, 2, 3) * (7 * math.sin(3.1 * t) + 3 * math.sin(7.3 * t))
    hub = 240 + gust, 45 + gust / 2
    return draw(
        picture, [(WHITE, hub, end, 2) for end in ((170, 0), (320, 10), (320, 110))], 1.3, 0.6
    )


def flag(picture, t):
    wind = 0.2 + 0.8 * fade(t, 3, 5)
    cloth = []
    for along in range(0, 36, 2):
        wave = math.sin(along / 6 - 7 * t) * wind
        x, y = 60 + along * (0.6 + 0.4 * wind), 14 + along * (0.8 - 0.7 * wind + 0.2 * wave)
        cloth.append(((190 + 40 * wave, 40, 50), (x, y), (x, y + 18), 3))
    return draw(picture, [((60, 60, 60), (59, 10), (59, HORIZON), 2), *cloth])


def tree(picture, t):
    """It reaches down to the path, so the walker passes in front of its leaves."""
    gust = (0.15 + fade(t, 3, 5)) * (math.sin(2.2 * t) + 0.4 * math.sin(5.3 * t))
    leaves = []
    for x, y, light, phase in dice(5).uniform((115, 45, 0.5, 0), (205, 145, 1.5, 7), (170, 4)):
        x += gust * (170 - y) / 18 + math.sin(9 * t + phase)
        leaves.append(((50 * light, 95 * light, 40 * light), (x, y), (x + 4, y + 2 * gust), 5))
    return draw(picture, leaves)


def branch(picture, t):
    """A gust swings it into view and out again."""
    reach = 45 * (fade(t, 3, 4) - fade(t, 9, 10)) * (0.7 + 0.3 * math.sin(4 * t)) - 12
    twigs = [
        ((35, 60, 30), (-10, 20 + 6 * i), (reach - 5 * (i % 3), 8 + 12 * i + reach / 5), 7)
        for i in range(5)
    ]
    return draw(picture, twigs, blur=1)


def wind(seed, reach=8.0, pace=2.5):
    """A whole tree before the sky, whose every part swings by its own amount."""
    middle, spread = dice(seed).uniform((60, 25), (260, 90))
    crown = np.exp(-(((X - middle) / spread) ** 2) - ((Y - 40) / 70) ** 2)
    cover = (3 * (grain(seed, 3) + 0.8 * grain(seed, 12) + 3 * crown - 2)).clip(0, 1)
    leaves = np.float32([55, 85, 45]) * (1 + 0.3 * grain(seed + 1, 2))
    layer, phase = np.dstack([leaves * cover, cover]), 0.7 * grain(seed + 2, 40)

    def effect(picture, t):
        gust = reach * (1 + 0.6 * math.sin(0.5 * t + seed)) * (1 - Y / HEIGHT)
        swing = gust * (np.sin(pace * t + phase) + 0.4 * np.sin(2.7 * pace * t + 3 * phase))
        moved = cv2.remap(layer, X + swing, Y + 0.3 * swing * phase, cv2.INTER_LINEAR)
        return picture * (1 - moved[..., 3:]) + moved[..., :3]

    return effect


def wet_glass(seed, count=9, size=3.0):
    """Drops run down the glass by fits and starts, and each bends the view behind it."""
    drops = dice(seed).random((count, 4))

    def effect(picture, t):
        strokes = []
        for across, delay, weight, phase in drops:
            way = (25 + 90 * weight) * (t + 0.3 * math.sin(3 * t + 9 * phase)) + 900 * delay
            lap, y = divmod(way, 3 * HEIGHT)
            x = (across + 0.37 * lap) % 1 * WIDTH
            trail = [
                (x + 3 * math.sin(v / 13 + 9 * phase), v) for v in (y, y - 12, y - 40 * weight - 13)
            ]
            strokes += [(WHITE, *trail[:2], size * (1 + weight)), (WHITE, *trail[1:], size * 0.7)]
        water = soften(stamp(strokes)[1], 1)
        slope = cv2.Sobel(water, cv2.CV_32F, 1, 0)[..., None]
        return cv2.remap(
            picture, X + 6 * slope, Y - 9 * water, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        ) * (1 - 0.2 * slope - 0.15 * water)

    return effect


def glints(picture, t):
    """Sun on a pond."""
    sparks = dice(t // 0.2).uniform((170, 162), (310, 178), (round(9 * fade(t, 2, 4)), 2))
    return draw(picture, [(WHITE, (x, y), (x + 7, y), 3) for x, y in sparks], blur=0.7)


def blinking_light(picture, t):
    glow = np.exp(-((X - 250) ** 2 + (Y - 60) ** 2) / 70).clip(0, 0.6) / 0.6
    return mix(picture, (255, 170, 40), glow * (t > 3 and t % 1.2 < 0.6))


def headlights(picture, t):
    beam = np.exp(-(((X - 170 * (t - 4)) / 50) ** 2) - ((Y - 115) / 38) ** 2)
    return picture * (0.35 + 0.8 * beam)


def shaking(picture, t):
    x, y = dice(t).normal(0, 1.5, 2) * (3 < t < 8)
    shift = np.float32([[1, 0, x], [0, 1, y]])
    return cv2.warpAffine(picture, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def smear(picture, t):
    """After a lost packet, the last good row is repeated until the next key frame."""
    row = 112 if 3 <= t < 4 else 64 if 7.5 <= t < 8 else HEIGHT - 1
    return picture[np.minimum(np.arange(HEIGHT), row)]


def broken_blocks(picture, t):
    frame = picture.copy()
    if 3 <= t < 4:
        frame[96:128, 48:] = 128
    if 7 <= t < 7.3:
        frame[48:] = 0, 135, 0
    return frame


def frozen():
    """The stream stalls for a second and a half, once in the quiet and once in the walk."""
    held = yard()

    def effect(picture, t):
        nonlocal held
        if not (4 <= t < 5.5 or ARRIVES + 3 <= t < ARRIVES + 4.5):
            held = picture
        return held

    return effect


# The effects behind the walker, and those in front.
NUISANCES = {
    "autofocus": ([], [autofocus]),
    "mains_bands": ([], [mains_bands]),
    "cloud": ([], [cloud]),
    "clock": ([], [clock]),
    "rain": ([], [night, rain]),
    "moths": ([], [night, moths]),
    "snow_by_day": ([], [falling(70, WHITE, 3, 55, 0.7)]),
    "snow_by_night": ([], [night, falling(40, WHITE, 5, 80, 1.2)]),
    "falling_leaves": ([], [falling(5, (190, 120, 40), 5, 40, 0.4)]),
    "spider": ([], [night, spider]),
    "web": ([], [night, web]),
    "flag": ([flag], []),
    "tree": ([tree], []),
    "branch": ([], [branch]),
    "wind": ([wind(1)], []),
    "wet_glass": ([], [wet_glass(1)]),
    "glints": ([glints], []),
    "blinking_light": ([blinking_light], []),
    "headlights": ([], [headlights]),
    "shaking": ([], [shaking]),
    "smear": ([], [smear]),
    "broken_blocks": ([], [broken_blocks]),
}
