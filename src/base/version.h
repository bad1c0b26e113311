#pragma once

#define SONDE_VERSION "0.1.0"
