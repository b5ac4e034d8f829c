#pragma once

#include <cstddef>
#include <string>

// What the account calls each thing that a recipe opens or tells. A stored result names its outputs
// to the caller by these words, so those never change. An approval binds the recipe and
// not these words, so a release that opens more for the same recipe must say so in its changelog.
namespace mpc::analytics {

// To everyone.
inline constexpr const char* layout_fact =
    "each file's row count and column names, and which columns hold text";
inline constexpr const char* table_layout_fact =
    "each source's row count, and its columns' names and types";
inline constexpr const char* enough_people_output =
    "whether enough people have rows that miss no value";
inline constexpr const char* table_rows_output = "how many rows the table has";
inline constexpr const char* label_fact = "which column is the label";
inline constexpr const char* model_fact = "the model's columns, classes and layer sizes";
inline constexpr const char* architecture_fact = "the model, but not its weights";
inline constexpr const char* public_model_fact = "the model, with its weights";
inline constexpr const char* cells_fact = "which file has a cell that cannot be used, if any";
inline constexpr const char* repeats_output = "which files repeat a key";
inline constexpr const char* any_repeat_output = "whether some key is in more than one row";
inline constexpr const char* key_like_output =
    "whether the files all have a column that could be a key";
inline constexpr const char* floor_output =
    "under a standing rule, the number of people that it asks for, and whether that many have "
    "usable rows";
inline constexpr const char* line_up_output =
    "whether the files all have empty rows, in different places";
inline constexpr const char* matches_output = "how many rows match";
inline constexpr const char* usable_output = "how many rows miss no value";
inline std::string dictionary_output(const std::string& column) {
  return "the categories that '" + column + "' has for 5 people or more, in the usable rows";
}
inline std::string rare_output(const std::string& column) {
  return "whether '" + column +
         "' has rarer categories, and whether those together are that common";
}
inline constexpr const char* people_output =
    "whether the training rows, and any held-out ones, have enough different keys";
inline constexpr const char* held_out_output = "which rows are held out";
inline constexpr const char* whole_label_fact = "whether the label holds only whole numbers";
inline constexpr const char* binary_output = "whether the label's classes are 0 and 1";
inline std::string class_count_output(std::size_t most) {
  return "whether the label has one class, up to " + std::to_string(most) + ", or more";
}
inline constexpr const char* classes_output =
    "which classes the label has for 5 people or more, and whether it has rarer ones";
inline constexpr const char* constant_label_fact =
    "whether the label is the same in every training row";
inline constexpr const char* steps_output =
    "how many steps the fit took, and which of them went too far";
inline constexpr const char* passes_output =
    "how many passes it took to decorrelate the columns, which tells roughly how collinear they "
    "are";
inline constexpr const char* faults_output =
    "which columns, if any, stop the fit: by lacking digits, being collinear or separating classes";
inline constexpr const char* network_fact =
    "the network's starting weights, and the order of the rows in each epoch";
inline constexpr const char* blow_up_fact = "whether training blew up, and in which epoch";

// To the label's owners.
inline constexpr const char* loss_output = "the loss at each step";
inline constexpr const char* epoch_loss_output = "the loss after each epoch";
inline constexpr const char* held_out_loss_output = "the loss on the held-out rows";
inline constexpr const char* accuracy_output = "the accuracy on the training rows";
inline constexpr const char* held_out_accuracy_output = "the accuracy on the held-out rows";
inline constexpr const char* magnitude_output = "the label's magnitude";
inline constexpr const char* spread_output = "the label's spread";

// To the caller.
inline constexpr const char* idle_output =
    "which columns are constant or collinear in the training rows";
inline constexpr const char* model_output =
    "the model: its weights, and the mean and scale of each column";
inline constexpr const char* errors_output =
    "the coefficients' standard errors, and which columns are collinear";

// To the caller, only in stored results of format 1.
inline constexpr const char* coefficients_output = "the overall size of the scaled coefficients";
inline constexpr const char* flat_output =
    "which columns hardly vary, and which categories do not occur, in the rows that are used";

// To the recipient of predictions.
inline constexpr const char* predictions_output = "the predictions";
inline constexpr const char* gaps_output =
    "which of those rows have no prediction, being unmatched or missing a value";
inline constexpr const char* trained_magnitude_output = "the magnitude of the label in training";

}  // namespace mpc::analytics
