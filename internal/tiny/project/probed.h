#include "word.h"
