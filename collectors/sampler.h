/* Runs the timed collectors on a thread of their own. */
#pragma once

#include "collectors/collector.h"

typedef struct Sampler Sampler;

/* Called on the sampler's thread with each sample, for a live display. */
typedef void SampleListener(const Host *host, const Sample *sample);

/* Just before the build starts: records the Host and reads the counters' starting values. A process
 * has one sampler, which lasts as long as it does. */
Sampler *sampler_open(CollectorContext *context, SampleListener *listener);
/* Once the build has started. */
void sampler_start(Sampler *sampler);
/* Takes a last sample. */
void sampler_stop(Sampler *sampler);
