/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decoders of a made-up codec, which misbehave to a script. */

#pragma once

#include <gst/video/video.h>

#define MOCK_CAPS "video/x-mock,width=16,height=16,framerate=10/1"
#define MOCK_FRAME_CAPS "video/x-raw,format=GRAY8"
/* They are mockdec0 and so on, from the best down. Each fills its frames with
 * its number. Three tell the next best from the worst. */
#define MOCK_DECODERS 3

typedef enum {
  MOCK_WORKS,
  /* These two post the errors "No session is left" and "No such profile". */
  MOCK_FAILS_TO_OPEN,
  MOCK_REFUSES_FORMAT,
  MOCK_GIVES_NOTHING,
  /* Its frames are in a kind of memory that nothing else knows. */
  MOCK_GIVES_ODD_FRAMES,
} MockFault;

typedef struct {
  MockFault fault;
  /* Damage is a fatal error. Otherwise it costs the frames up to a key frame.
   */
  gboolean is_strict;
  gboolean drops_metas;
  /* The frames that it holds back. */
  guint delay;
} MockScript;

extern MockScript mock_scripts[MOCK_DECODERS];

/* Registers them, each with a script of zeros. */
void mock_decoders_set_up (void);

GstBuffer *mock_packet_new (gboolean is_key, gboolean is_damaged);
