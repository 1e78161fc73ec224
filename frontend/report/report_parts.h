// Pieces of the report's JSON that other files share. This header is heavy: include it only from sources.
#pragma once

#include "frontend/report/report.h"
#include "support/json.h"

namespace warpsim {

// The whole report, but with `kernels`, `operators`, `launches` and `transfers` empty, as those may be long.
json::object report_outline(const Report& report);
json::object kernel_object(const Report& report, const KernelTotal& total);
json::object operator_object(const Report& report, const OperatorTotal& total);
json::object call_object(const OperatorCall& call);
json::object launch_object(const LaunchReport& launch);
json::object transfer_object(const TransferActivity& transfer);

// These throw std::exception for JSON of another shape.
LaunchReport read_launch(const json::value& value);
LaunchOrigin read_origin(const json::value& value);  // as warpsim_torch/origins.py writes it
std::vector<Finding> read_findings(const json::value& owner);

// The verdict, the roofline and the findings.
void add_diagnosis(json::object& object, const LaunchReport& launch);

json::array findings_json(const std::vector<Finding>& findings);

}  // namespace warpsim
