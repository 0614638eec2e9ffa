"""A team's posts on their way past an approver."""
