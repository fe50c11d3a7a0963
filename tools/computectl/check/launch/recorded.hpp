// A launch from a record of a program.
#pragma once

#include "check/launch/signature.hpp"
#include "formats/record/program_record.hpp"

namespace computectl::check {

// Its included files are written under `scratch`, with names of our own.
Launch recorded_launch(const ProgramRecord& record, const RecordedLaunch& recorded,
                       const std::string& scratch);

// These two turn a recorded argument's bytes into the elements that its parameter takes.
void give_type(Argument& argument, const Type& type, const std::string& type_name);
// A buffer with an item for each work-item of a 2-D or 3-D launch takes that shape.
void give_shape(Argument& argument, const Shape& global);

// What the recording device left.
Contents recorded_contents(const Launch& launch);

}  // namespace computectl::check
