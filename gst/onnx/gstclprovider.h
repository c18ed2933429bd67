/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* ONNX Runtime's execution providers, as the property `provider` names them:
 * NAME, or NAME:KEY=VALUE,KEY=VALUE. */

#pragma once

#include <glib.h>
#include <onnxruntime_c_api.h>

/* @text with its name in lower case, and with no space around that. */
gchar *gst_cl_provider_fold (const gchar *text);

/* Adds the provider of a folded @text to @session. Returns NULL, or else the
 * failure. */
OrtStatus *gst_cl_provider_append (
    const OrtApi *api, OrtSessionOptions *session, const gchar *text);
