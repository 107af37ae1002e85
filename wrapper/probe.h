#pragma once

#include "collectors/capture.h"

/* Whether a capture method works on this host, found by trying it on an idle child. */
bool capture_is_available(const CaptureOps *method, GError **error);
